import type { BaseContext } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { Limit } from "./limits.ts";
import type { Description } from "./metrics.ts";
import type { PooledQuery, PooledReport, PooledSource } from "./report/pool.ts";
import type { Query, ReadOptions, Report, Warning } from "./report/report.ts";
import type { StoredRow } from "./row-codec.ts";
import type { Timelines } from "./timelines.ts";
import type { Window } from "./window.ts";

/**
 * Reads any ledger, whatever its rows. `ctx` is a context of the plugin that owns it. `withMetrics`
 * fills in the description of one that declares none.
 */
export interface LedgerData<Row = StoredRow> extends Partial<Description> {
  readonly version: number;
  readonly command: string;
  readonly title: string;
  readonly noun: string;
  readonly file: string;
  /** The keys of a row, after `ts`. */
  readonly fields: readonly string[];
  /** Its own grouping words, the default first. */
  readonly groups: readonly string[];
  /** Those that its command takes as an argument. */
  readonly listedGroups: readonly string[];
  /** Those that only an owner may use. */
  readonly ownerGroups?: readonly string[];
  /** Whether it takes the window `session`. */
  readonly hasSessions?: boolean;
  /** Whether a later row can revise an earlier one, so that sums can fall. */
  readonly isRevised?: boolean;
  readonly hooks: readonly HookName[];
  readonly timelines?: Timelines | undefined;
  limits?(ctx: BaseContext): Promise<Limit[]>;
  query(ctx: BaseContext, query?: Query, options?: ReadOptions): Promise<Report>;
  /** Answers several queries in one pass over the files. */
  queryAll(ctx: BaseContext, queries: readonly Query[], options?: ReadOptions): Promise<Report[]>;
  /** `queryAll` over the rows of several homes together, so that medians stay true. */
  queryPooled(
    sources: readonly PooledSource[],
    queries: readonly PooledQuery[],
    options?: ReadOptions,
  ): Promise<PooledReport[]>;
  /** Shows `visit` each row of a window in the order of writing, in constant memory. */
  scan(
    ctx: BaseContext,
    window: Window,
    visit: (row: Row) => void,
    options?: ReadOptions,
  ): Promise<{ skipped: number; warnings: Warning[] }>;
  /** Deletes every row, history included, and returns how many were readable. */
  clear(ctx: BaseContext): Promise<number>;
}
