import { basename } from "node:path";
import type { RowCodec, StoredRow } from "../row-codec.ts";
import type { LedgerFiles } from "../store/files.ts";
import { type Part, Snapshot } from "../store/snapshot.ts";
import type { Window } from "../window.ts";
import type { ReadOptions } from "./report.ts";

/** Someone who wants the rows of a window, oldest first. */
export interface Reader {
  window: Window;
  add(row: StoredRow): void;
}

export interface Source {
  files: LedgerFiles;
  codec: RowCodec;
  sessionOf: ((row: StoredRow, label: string) => string) | undefined;
}

export interface ScanResult {
  skipped: number;
  /** Where the first skipped line is, and what is wrong with it. */
  firstSkipped: { file: string; fault: string } | undefined;
  damaged: string[];
  /** Rows up to this time have been deleted to save space. */
  droppedUntil: number | undefined;
  /** The latest session has rows in the oldest file kept, so it may have lost some. */
  sessionIsOldest: boolean;
  /** The time of the oldest dated row kept, in any window. Infinity if there is none. */
  oldest: number;
}

function touches(part: Part, { from = 0, to = Number.POSITIVE_INFINITY }: Window): boolean {
  const contents = part === "live" ? undefined : part.contents;
  return !contents || (contents.greatest >= from && contents.least < to);
}

async function latestSession(snapshot: Snapshot, { codec, sessionOf }: Source): Promise<string> {
  let id = "";
  for (const part of snapshot.parts.toReversed()) {
    await snapshot.read(part, (row) => {
      if (codec.check(row)) id = sessionOf?.(row, "") || id;
    });
    if (id) break;
  }
  return id;
}

/** Feeds every reader in one pass, leaving out the segments that no window touches. */
export async function scanRows(
  source: Source,
  readers: readonly Reader[],
  { onProgress, signal }: ReadOptions = {},
): Promise<ScanResult> {
  const { codec, sessionOf } = source;
  const snapshot = new Snapshot(source.files);
  try {
    const wantsSession = readers.some(({ window }) => window.session);
    const session = wantsSession ? await latestSession(snapshot, source) : "";
    const bounded = readers.map(({ window, add }) => ({
      from: window.from ?? 0,
      to: window.to ?? Number.POSITIVE_INFINITY,
      bySession: window.session === true,
      add,
    }));
    let skipped = 0;
    let firstSkipped: ScanResult["firstSkipped"];
    let file = "";
    let isOldestPart = false;
    let sessionIsOldest = false;
    let oldest = Number.POSITIVE_INFINITY;
    const visit = (row: unknown): void => {
      if (!codec.check(row)) {
        skipped++;
        firstSkipped ??= { file, fault: codec.faultOf(row) };
        return;
      }
      const { ts } = row;
      if (ts < oldest && ts > 0) oldest = ts;
      for (const reader of bounded) {
        if (ts < reader.from || ts >= reader.to) continue;
        if (reader.bySession && (!session || sessionOf?.(row, "") !== session)) continue;
        if (reader.bySession && isOldestPart) sessionIsOldest = true;
        reader.add(row);
      }
    };

    const parts = snapshot.parts.filter((part) =>
      readers.some(({ window }) => touches(part, window)),
    );
    for (const part of snapshot.parts) {
      const contents = part === "live" || parts.includes(part) ? undefined : part.contents;
      if (contents) oldest = Math.min(oldest, contents.least || contents.greatest || oldest);
    }
    const sizes = parts.map((part) => (onProgress ? snapshot.bytesOf(part) : 0));
    const allBytes = sizes.reduce((a, b) => a + b, 1);
    let readBytes = 0;
    const advance = (bytes: number): void => {
      signal?.throwIfAborted();
      readBytes += bytes;
      onProgress?.(Math.min(1, readBytes / allBytes));
    };
    for (const [index, part] of parts.entries()) {
      file = basename(part === "live" ? source.files.live : part.path);
      isOldestPart = part === snapshot.parts[0];
      await snapshot.read(part, visit, advance);
      if (part !== "live") advance(sizes[index] ?? 0);
    }
    advance(allBytes);
    const { droppedUntil, damaged } = snapshot;
    return { skipped, firstSkipped, damaged: [...damaged], droppedUntil, sessionIsOldest, oldest };
  } finally {
    snapshot.close();
  }
}
