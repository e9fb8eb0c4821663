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
  /** The values that name the caller's session. Default: that of the last row. */
  session?: ReadonlySet<unknown> | undefined;
}

export interface ScanResult extends Unread {
  skipped: number;
  /** Where the first skipped line is, and what is wrong with it. */
  firstSkipped: { file: string; fault: string } | undefined;
  /** The session has rows among the oldest kept, so it may have lost some. */
  sessionIsOldest: boolean;
  /** The time of the oldest dated row kept, in any window. Infinity if there is none. */
  oldest: number;
}

async function latestSession({ rows, codec, sessionOf }: Source): Promise<Set<unknown>> {
  const idOf = (row: unknown): string => (codec.check(row) && sessionOf?.(row, "")) || "";
  return new Set([idOf(await rows.findLast((row) => idOf(row) !== ""))].filter(Boolean));
}

/** Feeds every reader in one pass. */
export async function scanRows(
  source: Source,
  readers: readonly Reader[],
  options?: ReadOptions,
): Promise<ScanResult> {
  const { rows, codec, sessionOf } = source;
  const isWanted = readers.some(({ window }) => window.session);
  const session = isWanted ? (source.session ?? (await latestSession(source))) : undefined;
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
      if (span.bySession && !session?.has(sessionOf?.(row, ""))) continue;
      if (span.bySession && place === firstPlace) sessionIsOldest = true;
      span.add(row);
    }
  };
  const unread = await rows.read(spans, visit, options);
  oldest = Math.min(oldest, unread.oldest);
  return { ...unread, skipped, firstSkipped, sessionIsOldest, oldest };
}
