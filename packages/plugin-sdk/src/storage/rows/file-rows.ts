import { basename } from "node:path";
import { withLock } from "../lock.ts";
import type { Appended, ReadOptions, RowVisitor, Span, StoredRows, Unread } from "../store.ts";
import { deleteRows, tidyHistory } from "./history.ts";
import { LedgerFiles } from "./ledger-files.ts";
import { appendLines } from "./live-file.ts";
import { type Part, Snapshot } from "./snapshot.ts";

const LOCK_TIMEOUT_MS = 10_000;

function touches({ contents }: Part, { from = 0, to = Number.POSITIVE_INFINITY }: Span): boolean {
  return !contents || (contents.greatest >= from && contents.least < to);
}

/** Rows in a live JSON Lines file, and older ones in compressed segments. */
export class FileRows implements StoredRows {
  readonly #files: LedgerFiles;
  /** At first too, to finish whatever a killed process left undone. */
  #isUntidy = true;
  #tidying: Promise<unknown> = Promise.resolve();

  constructor(folder: string, name: string) {
    this.#files = new LedgerFiles(folder, name);
  }

  async append(rows: readonly string[]): Promise<Appended> {
    const { rotated, ...appended } = await withLock(
      this.#files.writeLock,
      () => appendLines(this.#files, rows),
      { timeoutMs: LOCK_TIMEOUT_MS },
    ).catch((error: Error) => ({ stored: 0, rotated: false, error }));
    this.#isUntidy ||= rotated;
    return appended;
  }

  async trim(keepBytes: number): Promise<void> {
    if (!this.#isUntidy) return;
    this.#isUntidy = false;
    const tidying = this.#tidying.then(() => tidyHistory(this.#files, keepBytes));
    this.#tidying = tidying.catch(() => undefined);
    await tidying;
  }

  async read(
    spans: readonly Span[],
    visit: RowVisitor,
    { onProgress, signal }: ReadOptions = {},
  ): Promise<Unread> {
    const snapshot = new Snapshot(this.#files);
    try {
      const parts = snapshot.parts.filter((part) => spans.some((span) => touches(part, span)));
      const sizes = parts.map((part) => (onProgress ? snapshot.bytesOf(part) : 0));
      const allBytes = sizes.reduce((a, b) => a + b, 1);
      let readBytes = 0;
      const advance = (bytes: number): void => {
        signal?.throwIfAborted();
        readBytes += bytes;
        onProgress?.(Math.min(1, readBytes / allBytes));
      };
      for (const [index, part] of parts.entries()) {
        const place = basename(part.path);
        await snapshot.read(part, (row) => visit(row, place), advance);
        if (part.sequence !== undefined) advance(sizes[index] ?? 0);
      }
      advance(allBytes);
      const times = snapshot.parts
        .filter((part) => !parts.includes(part))
        .map(({ contents }) => contents?.least || contents?.greatest || Number.POSITIVE_INFINITY);
      const { droppedUntil, damaged } = snapshot;
      return { oldest: Math.min(...times), droppedUntil, damaged: [...damaged] };
    } finally {
      snapshot.close();
    }
  }

  async findLast(test: (row: unknown) => boolean): Promise<unknown> {
    const snapshot = new Snapshot(this.#files);
    let found: unknown;
    try {
      for (const part of snapshot.parts.toReversed()) {
        await snapshot.read(part, (row) => {
          if (test(row)) found = row;
        });
        if (found !== undefined) break;
      }
      return found;
    } finally {
      snapshot.close();
    }
  }

  clear(visit: RowVisitor): Promise<void> {
    return deleteRows(this.#files, () => this.read([{}], visit));
  }
}
