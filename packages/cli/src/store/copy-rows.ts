import { hash } from "node:crypto";
import { isRecord } from "@hermes/plugin-sdk";
import { isTime, type Span, type StoredRows } from "@hermes/plugin-sdk/storage";

const HOUR = 3600;
/** About this many rows are compared at a time, which bounds the memory. */
const SLICE_ROWS = 100_000;
const BATCH_ROWS = 1000;
/** A database stores these as U+FFFD. */
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

type Row = Record<string, unknown>;

export interface CopiedRows {
  added: number;
  present: number;
  unreadable: number;
  damaged: string[];
}

const timeOf = ({ ts }: Row): number => (isTime(ts) ? ts : 0);

/** The same for a row in either store, where only one may name its instance. */
function fingerprint({ instance: _, ...row }: Row): string {
  const text = JSON.stringify(row, (_key, value) =>
    typeof value === "string" ? value.replace(UNSTORABLE, "\ufffd") : value,
  );
  return hash("sha1", text, "base64");
}

async function readSpan(
  rows: StoredRows,
  span: Required<Span>,
  visit: (row: Row) => void,
): Promise<void> {
  const { from = 0, to = Number.POSITIVE_INFINITY } = span;
  await rows.read([span], (row) => {
    if (isRecord(row) && timeOf(row) >= from && timeOf(row) < to) visit(row);
  });
}

function slicesOf(rowsByHour: ReadonlyMap<number, number>): Required<Span>[] {
  const slices: { from: number; to: number; rows: number }[] = [];
  for (const [from, rows] of [...rowsByHour].sort(([a], [b]) => a - b)) {
    const last = slices.at(-1);
    const to = from + HOUR;
    if (!last || last.rows + rows > SLICE_ROWS) slices.push({ from, to, rows });
    else Object.assign(last, { to, rows: last.rows + rows });
  }
  return slices;
}

async function appendAll(target: StoredRows, lines: readonly string[]): Promise<void> {
  for (let done = 0; done < lines.length; ) {
    const { stored, error } = await target.append(lines.slice(done, done + BATCH_ROWS));
    if (error) throw error;
    done += stored;
    await target.trim(Number.POSITIVE_INFINITY);
  }
}

/** Adds the rows that `target` lacks. Of a row that `source` has twice, it ends up with two. */
export async function copyRows(source: StoredRows, target: StoredRows): Promise<CopiedRows> {
  const copied = { added: 0, present: 0, unreadable: 0 };
  const rowsByHour = new Map<number, number>();
  const { damaged } = await source.read([{}], (row) => {
    if (!isRecord(row)) return void copied.unreadable++;
    const hour = timeOf(row) - (timeOf(row) % HOUR);
    rowsByHour.set(hour, (rowsByHour.get(hour) ?? 0) + 1);
  });
  for (const slice of slicesOf(rowsByHour)) {
    const there = new Map<string, number>();
    await readSpan(target, slice, (row) => {
      const key = fingerprint(row);
      there.set(key, (there.get(key) ?? 0) + 1);
    });
    const missing: string[] = [];
    await readSpan(source, slice, (row) => {
      const key = fingerprint(row);
      const copies = there.get(key) ?? 0;
      if (copies === 0) return void missing.push(`${JSON.stringify(row)}\n`);
      there.set(key, copies - 1);
      copied.present++;
    });
    await appendAll(target, missing);
    copied.added += missing.length;
  }
  return { ...copied, damaged };
}
