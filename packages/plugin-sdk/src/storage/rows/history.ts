import {
  createReadStream,
  existsSync,
  lstatSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { storageError, systemErrorCode } from "../../errors.ts";
import { isRecord } from "../../hooks/fields.ts";
import { tryLock, withLock } from "../lock.ts";
import { isTime } from "../store.ts";
import { type Contents, type LedgerFiles, namesIn, type Segment } from "./ledger-files.ts";
import { readLines } from "./lines.ts";

/** However small the cap, history keeps this many rows. */
export const FEWEST_KEPT_ROWS = 5000;

async function contentsOf(path: string): Promise<Contents> {
  const contents = { rows: 0, least: Number.POSITIVE_INFINITY, greatest: 0 };
  await readLines(createReadStream(path), (value) => {
    if (!isRecord(value)) return;
    const ts = isTime(value.ts) ? value.ts : 0;
    contents.rows++;
    contents.least = Math.min(contents.least, ts);
    contents.greatest = Math.max(contents.greatest, ts);
  });
  return { ...contents, least: Math.min(contents.least, contents.greatest) };
}

/** The copy is whole and on disk before it gets its name. The original is then a leftover. */
async function compress(files: LedgerFiles, { path, sequence }: Segment): Promise<void> {
  const contents = await contentsOf(path);
  try {
    const copy = await open(files.temporary, "w", 0o600);
    try {
      await copy.chmod(statSync(path).mode & 0o777);
      await pipeline(
        createReadStream(path),
        createGzip(),
        async (chunks: AsyncIterable<Buffer>) => {
          for await (const chunk of chunks) await copy.writeFile(chunk);
        },
      );
      await copy.sync();
    } finally {
      await copy.close();
    }
    await rename(files.temporary, files.compressed(sequence, contents));
  } finally {
    await rm(files.temporary, { force: true });
  }
}

/** Under the write lock, or a writer that lists the folder could miss a segment and reuse its number. */
async function removeLeftovers(files: LedgerFiles): Promise<void> {
  const { leftovers } = files.history();
  if (leftovers.length === 0) return;
  await withLock(files.writeLock, () => {
    for (const path of leftovers) rmSync(path, { force: true });
  });
}

/** Marks the oldest segments past the cap as dropped. One new file does it, so a kill is harmless. */
function dropOldest(files: LedgerFiles, capBytes: number): void {
  const { segments, dropped } = files.history();
  let bytes = 0;
  let rows = 0;
  const newestDropped = segments.findLastIndex(({ path, contents }) => {
    bytes += statSync(path).size;
    if (bytes > capBytes && rows >= FEWEST_KEPT_ROWS) return true;
    rows += contents?.rows ?? 0;
    return false;
  });
  const old = segments.slice(0, newestDropped + 1);
  const last = old.at(-1);
  if (!last || old.some(({ contents }) => !contents)) return;
  const times = old.map(({ contents }) => contents?.greatest ?? 0);
  const mark = files.dropped(last.sequence, Math.max(dropped?.greatest ?? 0, ...times));
  writeFileSync(mark, "", { mode: 0o600 });
}

/** Compresses rotated segments and holds history to `capBytes`, unless someone else is at it. */
export async function tidyHistory(files: LedgerFiles, capBytes: number): Promise<void> {
  if (!existsSync(files.historyFolder)) return;
  const nextPlain = (): Segment | undefined =>
    files.history().segments.find(({ contents }) => !contents);
  const lock = tryLock(files.historyLock);
  if (!lock.held) return;
  try {
    for (let segment = nextPlain(); segment; segment = nextPlain()) {
      await compress(files, segment);
      await removeLeftovers(files);
    }
    dropOldest(files, capBytes);
    await removeLeftovers(files);
  } catch (error) {
    throw storageError("compress the history in", files.historyFolder, error);
  } finally {
    lock.release();
  }
}

/** Deleting a link would leave its rows, so its target is emptied. The live file's link stays in use. */
function erase(path: string, keepsLink: boolean): void {
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && existsSync(path);
  if (isLink) truncateSync(path);
  if (!isLink || !keepsLink) rmSync(path, { force: true });
}

/** Runs `before` and deletes every row, with all writers kept out. */
export async function deleteRows(
  files: LedgerFiles,
  before: () => Promise<unknown>,
): Promise<void> {
  if (!existsSync(files.folder)) return;
  const remove = async (): Promise<void> => {
    await before();
    const { segments, leftovers, dropped } = files.history();
    // An interrupted trim of the Python plugin leaves rows in such a file.
    const trims = namesIn(files.folder)
      .filter((name) => name.startsWith(`.${files.stem}-`) && name.endsWith(".tmp"))
      .map((name) => join(files.folder, name));
    const history = [...leftovers, ...segments.map(({ path }) => path), files.temporary];
    for (const path of [...trims, ...history, ...(dropped ? [dropped.path] : []), files.live]) {
      try {
        erase(path, path === files.live);
      } catch (error) {
        throw storageError("delete", path, error);
      }
    }
  };
  try {
    await withLock(files.historyLock, () => withLock(files.writeLock, remove));
  } catch (error) {
    // On a full disk nobody can take a lock, and deleting is the way out.
    const code = systemErrorCode((error as Error).cause);
    if (code !== "ENOSPC" && code !== "EDQUOT") throw error;
    await remove();
  }
}
