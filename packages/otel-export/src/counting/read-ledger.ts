import type { OpenLedgers } from "@hermes/plugin-sdk";
import type { Metric, Report, Warning } from "@hermes/plugin-sdk/ledger";
import type { ExportContext } from "../settings.ts";
import type { Tally } from "../state.ts";
import { raiseCounters } from "./counters.ts";
import { dimensionsOf, LabelSets } from "./labels.ts";
import { type Line, type Table, tableOf } from "./table.ts";

const HOUR = 3600;
/** A row that arrives over an hour late, or a corrected price, waits for the recount. */
const RECOUNT_SECONDS = 24 * HOUR;
const MISSING_ROWS: readonly Warning["code"][] = ["damaged", "unwritten", "dropped"];

export type OpenLedger = OpenLedgers["ledgers"][number];

/** All that is published of one ledger. */
export interface Reading {
  ledger: string;
  /** The name of each label. */
  dimensions: string[];
  counters: Metric[];
  gauges: Metric[];
  tally: Tally;
  lastHour: Line[];
  isIncomplete: boolean;
  hasOverflowed: boolean;
}

function newTally(shape: string, now: number): Tally {
  const times = { startedAt: now, readAt: now, recountedAt: 0, openFrom: now - HOUR };
  return { shape, ...times, openRows: 0, oldest: null, series: [] };
}

/** Reads the last hour or two of a ledger, or once a day all of it, and carries `stored` forward. */
export async function readLedger(
  ctx: ExportContext,
  { name, data, sources }: OpenLedger,
  stored: Tally | undefined,
  signal: AbortSignal,
): Promise<Reading> {
  const now = ctx.now();
  const { labels, max_series } = ctx.settings;
  const dimensions = dimensionsOf(data, labels);
  const names = dimensions.map((dimension) => dimension.name);
  const shape = String([max_series, ...names]);
  const before = stored?.shape === shape ? stored : newTally(shape, now);
  // Going by the last reading leaves time for the rows that a store's absence held up.
  const openFrom = Math.max(before.openFrom, (Math.floor(before.readAt / HOUR) - 1) * HOUR);

  const metrics = data.metrics.filter(({ unit }) => unit !== "text" && unit !== "date");
  const counters = metrics.filter(({ aggregate }) => aggregate === "sum" && !data.isRevised);
  const query = {
    across: dimensions.map(({ word }) => word),
    metrics: metrics.map(({ key }) => key),
    total: true,
    bare: true,
  };

  async function pass(isRecount: boolean): Promise<Reading> {
    const starts = [before.openFrom, before.readAt, openFrom, now - HOUR];
    const distinctStarts = [...new Set(isRecount ? [0, ...starts] : starts)];
    const queries = distinctStarts.map((from) => ({ ...query, window: { label: "", from } }));
    const reports = await data.queryPooled(sources, queries, { signal });
    const oldest = Math.min(...Object.values(reports[0]?.oldest ?? {}));
    const wasHistoryImported = oldest < Math.min(before.oldest ?? now, before.openFrom);
    if (wasHistoryImported && !isRecount) return pass(true);

    const known = before.series.map((series) => series.labels);
    const labelSets = new LabelSets(dimensions, max_series, known);
    const since = (from: number): Table =>
      tableOf(reports[distinctStarts.indexOf(from)] as Report, metrics, labelSets);
    const tables = {
      open: since(before.openFrom),
      fresh: since(before.readAt),
      stillOpen: since(openFrom),
      all: isRecount ? since(0) : undefined,
    };
    const keys = counters.map(({ key }) => key);
    return {
      ledger: name,
      dimensions: names,
      counters,
      gauges: metrics.filter((metric) => !counters.includes(metric) || metric.role === "cost"),
      tally: {
        ...before,
        readAt: now,
        recountedAt: isRecount ? now : before.recountedAt,
        openFrom,
        openRows: tables.stillOpen.rows,
        oldest: isRecount && Number.isFinite(oldest) ? oldest : before.oldest,
        series: raiseCounters(before, tables, keys),
      },
      lastHour: [...since(now - HOUR).lines.values()],
      isIncomplete: !!reports[0]?.warnings.some(({ code }) => MISSING_ROWS.includes(code)),
      hasOverflowed: labelSets.hasOverflowed || known.length > max_series,
    };
  }

  return pass(now - before.recountedAt >= RECOUNT_SECONDS);
}
