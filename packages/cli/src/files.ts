import { lstatSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describeIssues, PluginError } from "@hermes/plugin-sdk";
import { utf16Encoding } from "@hermes/plugin-sdk/internal";
import { makeFolder, readUpTo, storageError, systemErrorCode } from "@hermes/plugin-sdk/storage";
import type * as z from "@hermes/plugin-sdk/zod";

export const MEGABYTE = 1024 * 1024;

function isAbsence(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR"].includes(systemErrorCode(error) ?? "");
}

/** A file's bytes, or `undefined` if there is no such file. */
export function readSmallBytes(file: string, limitMb: number): Buffer | undefined {
  try {
    const bytes = readUpTo(file, limitMb * MEGABYTE);
    if (bytes) return bytes;
    throw new PluginError("refused", `${file} is over ${limitMb} MB, the most that is read`);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw storageError("read", file, error);
  }
}

/** A file's text without its BOM. A stray byte, as in a comment of `.env`, does not refuse it. */
export function readSmallFile(file: string): string | undefined {
  const bytes = readSmallBytes(file, 1);
  return bytes && new TextDecoder(utf16Encoding(bytes)).decode(bytes);
}

/** Makes a folder and its parents with the user's usual permissions. */
export function makeOrdinaryFolder(path: string): void {
  try {
    makeFolder(path, 0o777);
  } catch (error) {
    throw storageError("write", path, error);
  }
}

/** `what` names the text and `fix` says what to do if it does not fit `schema`. */
export function parseJson<T>(text: string, schema: z.ZodType<T>, what: string, fix: string): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new PluginError("failed", `${what} is not JSON; ${fix}`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new PluginError("failed", `${what} is wrong (${describeIssues(parsed.error)}); ${fix}`);
}

/** The sorted names in a folder, which may be missing. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (isAbsence(error)) return [];
    throw storageError("read", folder, error);
  }
}

/** True for a dangling link too. */
export function isTaken(path: string): boolean {
  try {
    return lstatSync(path) !== undefined;
  } catch (error) {
    if (isAbsence(error)) return false;
    throw storageError("read", path, error);
  }
}

/** Writes texts by their paths below `folder`. A plugin names some of those, so none may lead out. */
export function writeFiles(folder: string, files: Iterable<readonly [string, string]>): void {
  for (const [path, text] of files) {
    const file = join(folder, path);
    if (relative(folder, file).startsWith("..")) {
      throw new PluginError(
        "invalid_plugin",
        `the plugin names a file outside its folder: ${path}`,
      );
    }
    makeOrdinaryFolder(dirname(file));
    writeFileSync(file, text);
  }
}
