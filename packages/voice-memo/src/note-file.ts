import { createHash, randomUUID } from "node:crypto";
import { link, lstat, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type BaseContext, PluginError } from "@hermes/plugin-sdk";
import { storageError, systemErrorCode, writeFileAtomically } from "@hermes/plugin-sdk/storage";

export const NOTES_FOLDER = "notes";
const LARGEST_NOTE_BYTES = 1024 * 1024;
const MOST_NAMESAKES = 1000;

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

export function notesFolder(setting: string, { home, dataDir }: BaseContext): string {
  if (setting === "") return join(dataDir, NOTES_FOLDER);
  return /^~([/\\]|$)/.test(setting) ? join(homedir(), setting.slice(1)) : resolve(home, setting);
}

/** A note's text, or `undefined` if it is gone or is no longer a plain file of up to 1 MB. */
export async function readNote(file: string): Promise<string | undefined> {
  try {
    const found = await lstat(file);
    const readable = found.isFile() && found.size <= LARGEST_NOTE_BYTES;
    return readable ? await readFile(file, "utf8") : undefined;
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemErrorCode(error) ?? "")) return undefined;
    throw storageError("read", file, error);
  }
}

/** Deletes a note only if it is still as it was written. Returns whether it did. */
export async function removeUnedited(file: string, written: string): Promise<boolean> {
  const content = await readNote(file);
  if (content === undefined || digest(content) !== written) return false;
  await rm(file).catch((error) => Promise.reject(storageError("delete", file, error)));
  return true;
}

async function claim(file: string, staged: string, content: string): Promise<boolean> {
  try {
    // A link appears whole or not at all, and never replaces anything. FAT and some shares have none.
    await link(staged, file).catch(() => writeFile(file, content, { flag: "wx", mode: 0o600 }));
    return true;
  } catch (error) {
    if (systemErrorCode(error) !== "EEXIST") throw storageError("write", file, error);
    // Every note names its memo, so the same bytes mean this memo, written just before a crash.
    return (await readNote(file).catch(() => undefined)) === content;
  }
}

/** Writes a note under the first free name, and returns its path. It never overwrites. */
export async function createNote(folder: string, stem: string, content: string): Promise<string> {
  const staged = join(folder, `.${randomUUID()}`);
  await writeFileAtomically(staged, content).catch((error) =>
    Promise.reject(storageError("write to", folder, error.cause ?? error)),
  );
  try {
    for (let count = 1; count <= MOST_NAMESAKES; count++) {
      const file = join(folder, `${stem}${count === 1 ? "" : `-${count}`}.md`);
      if (await claim(file, staged, content)) return file;
    }
    throw new PluginError("storage", `${folder} has too many notes named ${stem}; move some away`);
  } finally {
    await rm(staged, { force: true }).catch(() => undefined);
  }
}
