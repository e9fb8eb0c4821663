import type { ReadOptions, StoredRows, Unread } from "../../storage/store.ts";
import type { RowCodec, StoredRow } from "../row-codec.ts";
import type { Window } from "../window.ts";

/** Someone who wants the rows of a window, oldest first. */
export interface Reader {
  window: Window;
  add(row: StoredRow): void;
}

export interface Source {
  rows: StoredRows;
  codec: RowCodec;
  sessionOf: ((row: StoredRow, label: string) => string) | undefined;
}

export interface ScanResult extends Unread {
  skipped: number;
  /** Where the first skipped line is, and what is wrong with it. */
  firstSkipped: { file: string; fault: string } | undefined;
  /** The latest session has rows among the oldest kept, so it may have lost some. */
  sessionIsOldest: boolean;
  /** The time of the oldest dated row kept, in any window. Infinity if there is none. */
  oldest: number;
}

async function latestSession({ rows, codec, sessionOf }: Source): Promise<string> {
  const idOf = (row: unknown): string => (codec.check(row) && sessionOf?.(row, "")) || "";
  return idOf(await rows.findLast((row) => idOf(row) !== ""));
}

/** Feeds every reader in one pass. */
export async function scanRows(
  source: Source,
  readers: readonly Reader[],
  options?: ReadOptions,
): Promise<ScanResult> {
  const { rows, codec, sessionOf } = source;
  const session = readers.some(({ window }) => window.session) ? await latestSession(source) : "";
  const spans = readers.map(({ window, add }) => ({
    from: window.from ?? 0,
    to: window.to ?? Number.POSITIVE_INFINITY,
    bySession: window.session === true,
    add,
  }));
  let skipped = 0;
  let firstSkipped: ScanResult["firstSkipped"];
  let firstPlace: string | undefined;
  let sessionIsOldest = false;
  let oldest = Number.POSITIVE_INFINITY;
  const visit = (row: unknown, place: string): void => {
    firstPlace ??= place;
    if (!codec.check(row)) {
      skipped++;
      firstSkipped ??= { file: place, fault: codec.faultOf(row) };
      return;
    }
    const { ts } = row;
    if (ts < oldest && ts > 0) oldest = ts;
    for (const span of spans) {
      if (ts < span.from || ts >= span.to) continue;
      if (span.bySession && (!session || sessionOf?.(row, "") !== session)) continue;
      if (span.bySession && place === firstPlace) sessionIsOldest = true;
      span.add(row);
    }
  };
  const unread = await rows.read(spans, visit, options);
  oldest = Math.min(oldest, unread.oldest);
  return { ...unread, skipped, firstSkipped, sessionIsOldest, oldest };
}
