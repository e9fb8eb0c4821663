import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { systemErrorCode } from "../errors.ts";

function makeOne(path: string, mode: number): void {
  try {
    mkdirSync(path, { mode });
  } catch (error) {
    if (systemErrorCode(error) !== "EEXIST") throw error;
  }
}

/**
 * Makes a folder and its parents, private by default. Node's own `recursive` reports a read-only
 * disk as a missing folder.
 */
export function makeFolder(path: string, mode = 0o700): void {
  try {
    makeOne(path, mode);
  } catch (error) {
    if (systemErrorCode(error) !== "ENOENT" || dirname(path) === path) throw error;
    makeFolder(dirname(path), mode);
    makeOne(path, mode);
  }
}
