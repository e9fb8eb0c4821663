import { randomUUID } from "node:crypto";
import { readdir, rm, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { writeFileAtomically } from "@hermes/plugin-sdk/storage";
import type { Connection } from "./connection.ts";
import type { Incoming } from "./incoming.ts";

const LARGEST_FILE_BYTES = 20 * 1024 * 1024;
const DOWNLOAD_MS = 60_000;
const LEFTOVER_MS = 86_400_000;

function checkSize(bytes: number): void {
  if (bytes <= LARGEST_FILE_BYTES) return;
  throw new PluginError("refused", "it is over Telegram's 20 MB limit for bots; send it in parts");
}

/** Saves a voice note or audio file in `folder`, and returns its path. */
export async function downloadAudio(
  connection: Connection,
  { file_id, file_size = 0 }: NonNullable<Incoming["audio"]>,
  folder: string,
): Promise<string> {
  checkSize(file_size);
  const { file_path = "" } = await connection.call((api, signal) =>
    api.getFile({ file_id }, signal),
  );
  const response = await connection.fetchFile(file_path, DOWNLOAD_MS);
  if (!response.ok || !response.body) {
    throw new PluginError("unavailable", `Telegram answered ${response.status}; send it again`);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    bytes += chunk.length;
    checkSize(bytes);
    chunks.push(chunk);
  }
  // Speech services know Telegram's .oga as .ogg.
  const given = extname(file_path).toLowerCase();
  const extension = /^\.\w{2,4}$/.test(given) && given !== ".oga" ? given : ".ogg";
  const file = join(folder, `${randomUUID()}${extension}`);
  await writeFileAtomically(file, Buffer.concat(chunks));
  return file;
}

/** Removes what a killed run left behind, once no plugin can still be finishing it. */
export async function sweepAudio(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const file = join(folder, name);
    if (Date.now() - (await stat(file)).mtimeMs > LEFTOVER_MS) await rm(file, { force: true });
  }
}
