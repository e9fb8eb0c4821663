import {
  closeSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  statSync,
  writeSync,
} from "node:fs";
import { storageError } from "../../errors.ts";
import { makeFolder } from "../folder.ts";
import { utf16Encoding } from "../read.ts";
import type { Appended } from "../store.ts";
import type { LedgerFiles } from "./ledger-files.ts";
import { LINE_FEED } from "./lines.ts";

// Everything here needs the write lock.

/** Past this size the live file becomes a history segment. */
export const LIVE_FILE_BYTES = 2_000_000;

function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(descriptor, bytes, 0, length, position);
  return bytes;
}

function rotate(files: LedgerFiles): void {
  const { mode } = statSync(files.live);
  makeFolder(files.historyFolder);
  renameSync(realpathSync(files.live), files.plain(files.history().lastSequence + 1));
  const next = openSync(files.live, "a", 0o600);
  try {
    fchmodSync(next, mode & 0o777);
  } catch {
    // Some file systems have no modes.
  } finally {
    closeSync(next);
  }
}

/** Returns the file's new size. After a partial write, only whole rows stay and are counted. */
function write(descriptor: number, lines: readonly string[], result: Appended): number {
  const { size } = fstatSync(descriptor);
  // A torn last line must not swallow the next row.
  const lead = size > 0 && bytesAt(descriptor, size - 1, 1)[0] !== LINE_FEED ? "\n" : "";
  const bytes = Buffer.from(lead + lines.join(""));
  let written = 0;
  try {
    while (written < bytes.length) written += writeSync(descriptor, bytes, written);
    result.stored = lines.length;
    return size + written;
  } catch (error) {
    let whole = lead.length;
    for (const line of lines) {
      const end = whole + Buffer.byteLength(line);
      // A row that lacks only its line feed can be read, so it must not be written again.
      if (end - 1 > written) break;
      whole = end;
      result.stored++;
    }
    if (result.stored === lines.length) return size + written;
    if (whole < written) ftruncateSync(descriptor, size + whole);
    throw error;
  }
}

function withLiveFile<T>(files: LedgerFiles, work: (descriptor: number) => T): T {
  const descriptor = openSync(files.live, "a+", 0o600);
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Appends lines to the live file and rotates it once it is full. It never throws. */
export function appendLines(
  files: LedgerFiles,
  lines: readonly string[],
): Appended & { rotated: boolean } {
  const result: Appended & { rotated: boolean } = { stored: 0, rotated: false };
  const attempt = (): number | undefined =>
    withLiveFile(files, (descriptor) =>
      utf16Encoding(bytesAt(descriptor, 0, 2)) ? undefined : write(descriptor, lines, result),
    );
  try {
    let size = attempt();
    if (size === undefined) {
      // An editor saved it as UTF-16. It stays readable as long as no UTF-8 is mixed in.
      rotate(files);
      result.rotated = true;
      size = attempt() ?? 0;
    }
    if (size > LIVE_FILE_BYTES) {
      rotate(files);
      result.rotated = true;
    }
  } catch (error) {
    result.error = storageError(
      result.stored < lines.length ? "write" : "rotate",
      files.live,
      error,
    );
  }
  return result;
}
