import type { ReadOptions, RowVisitor, Span, Unread } from "@hermes/plugin-sdk/storage";
import type { Database } from "./database.ts";

export const PAGE_ROWS = 1000;
/** The server may have to sort a large window before its first page. */
export const PAGE_LIMIT = { timeoutMs: 600_000 };
/** `at` is rounded to the microsecond, and `ts` is not. */
const ROUNDING_SECONDS = 0.001;
const END_OF_TIME = 1e12;

export type LedgerKey = [plugin: string, ledger: string];

export interface Found {
  id: string;
  instance: string;
  data: Record<string, unknown>;
}

export function rowOf({ data, instance }: Found): Record<string, unknown> {
  data.instance ??= instance;
  return data;
}

export const placeOf = ({ id }: Found): string => `row ${id} of plugin_rows`;

interface Extent {
  oldest: number | null;
  newest: number | null;
  expired: number | null;
}

async function extentOf({ tables, query }: Database, key: LedgerKey): Promise<Extent> {
  const dated = `from ${tables.rows} where plugin = $1 and ledger = $2 and at > 'epoch'`;
  const [extent] = await query<Extent>(
    `select
       date_part('epoch', (select min(at) ${dated})) as oldest,
       date_part('epoch', (select max(at) ${dated})) as newest,
       date_part('epoch', expired_until) as expired
     from ${tables.ledgers} where plugin = $1 and ledger = $2`,
    key,
    PAGE_LIMIT,
  );
  return extent ?? { oldest: null, newest: null, expired: null };
}

function boundsOf({ from = 0, to = END_OF_TIME }: Span): [from: number, to: number] {
  const bounded = (time: number): number => Math.min(Math.max(time, 0), END_OF_TIME);
  return [bounded(from) - ROUNDING_SECONDS, bounded(to) + ROUNDING_SECONDS];
}

/** Streams the rows of `spans` from one snapshot, a page at a time. */
export async function readRows(
  database: Database,
  key: LedgerKey,
  spans: readonly Span[],
  visit: RowVisitor,
  { onProgress, signal }: ReadOptions = {},
): Promise<Unread> {
  signal?.throwIfAborted();
  const bounds = spans.map(boundsOf);
  const within = bounds.map(
    (_, index) => `at between to_timestamp($${2 * index + 3}) and to_timestamp($${2 * index + 4})`,
  );
  const transaction = await database.begin("reports");
  try {
    const { oldest, newest, expired } = await extentOf(database, key);
    const first = Math.max(oldest ?? 0, Math.min(...bounds.map(([from]) => from)));
    const last = Math.min(newest ?? 0, Math.max(...bounds.map(([, to]) => to)));
    await transaction.query(
      `declare found no scroll cursor for
       select id, instance, data from ${database.tables.rows}
       where plugin = $1 and ledger = $2 and (${within.join(" or ") || "false"}) order by id`,
      [...key, ...bounds.flat()],
    );
    let progress = 0;
    for (let isLast = false; !isLast; ) {
      const page = await transaction.query<Found>(`fetch ${PAGE_ROWS} from found`, [], PAGE_LIMIT);
      signal?.throwIfAborted();
      isLast = page.length < PAGE_ROWS;
      const reached = (Number(page.at(-1)?.data.ts) - first) / (last - first) || 0;
      for (const found of page) visit(rowOf(found), placeOf(found));
      progress = isLast ? 1 : Math.min(1, Math.max(progress, reached));
      onProgress?.(progress);
    }
    return {
      oldest: oldest ?? Number.POSITIVE_INFINITY,
      droppedUntil: expired ?? undefined,
      droppedBy: "keep_days in the store's URL",
      damaged: [],
    };
  } finally {
    await transaction.rollBack();
  }
}

export async function findLastRow(
  { tables, query }: Database,
  key: LedgerKey,
  test: (row: unknown) => boolean,
): Promise<unknown> {
  for (let before: string | undefined; ; ) {
    const page: Found[] = await query<Found>(
      `select id, instance, data from ${tables.rows}
       where plugin = $1 and ledger = $2 and ($3::bigint is null or id < $3)
       order by id desc limit ${PAGE_ROWS}`,
      [...key, before],
    );
    const row = page.map(rowOf).find((each) => test(each));
    if (row || page.length < PAGE_ROWS) return row;
    before = page.at(-1)?.id;
  }
}
