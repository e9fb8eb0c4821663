import type { Figures, Series, Tally } from "../state.ts";
import type { Table } from "./table.ts";

/** The tables of one pass over a ledger. */
export interface Pass {
  /** The rows that were open at the last reading. */
  open: Table;
  /** Those since that reading. */
  fresh: Table;
  /** Those that stay open. */
  stillOpen: Table;
  /** Every row, in a recount. */
  all: Table | undefined;
}

/** Keeps the dust of repeated additions out of a sum of dollars. */
const tidy = (value: number): number => Number(value.toFixed(9));

/**
 * Raises the counters of `keys` by what the pass adds to the last one. None ever falls, because
 * Prometheus would take that for a restart, and count all that remains as new.
 */
export function raiseCounters(before: Tally, pass: Pass, keys: readonly string[]): Series[] {
  const wereRowsDeleted = pass.open.rows < before.openRows;
  const known = new Map(before.series.map((series) => [String(series.labels), series]));
  for (const [id, { labels }] of [...(pass.all?.lines ?? []), ...pass.open.lines]) {
    if (!known.has(id)) known.set(id, { labels, counted: {}, open: {} });
  }
  return Array.from(known, ([id, series]) => {
    const counted: Figures = {};
    const open: Figures = {};
    for (const key of keys) {
      const figureIn = (table: Table | undefined): number | undefined =>
        table?.lines.get(id)?.figures[key];
      const [earlier, recounted] = [series.counted[key], figureIn(pass.all)];
      if ((earlier ?? recounted ?? figureIn(pass.open)) === undefined) continue;
      const added = wereRowsDeleted
        ? (figureIn(pass.fresh) ?? 0)
        : (figureIn(pass.open) ?? 0) - (series.open[key] ?? 0);
      counted[key] = tidy(Math.max((earlier ?? 0) + Math.max(0, added), recounted ?? 0));
      open[key] = figureIn(pass.stillOpen) ?? 0;
    }
    return { labels: series.labels, counted, open };
  });
}
