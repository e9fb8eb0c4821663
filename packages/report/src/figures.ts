import {
  Calendar,
  type Cell,
  formats,
  isQuantity,
  plural,
  type Report,
  type Unit,
} from "@hermes/plugin-sdk/ledger";
import type { LedgerView, Overview } from "./gather.ts";
import { NO_DATA } from "./model-figure.ts";

/** One of a ledger's leading figures, beside that of the previous period. */
export interface Figure {
  /** Its metric. The number of rows may have none. */
  key: string | undefined;
  name: string;
  unit: Unit;
  current: Cell;
  previous: Cell | undefined;
  /** Such as `+12%`; empty if the two cannot be compared. */
  change: string;
}

function changeOf(current: Cell, previous: Cell | undefined): string {
  const [now, before] = [current.value, previous?.value];
  if (typeof now !== "number" || typeof before !== "number") return "";
  // A partial total says nothing about growth.
  if (current.partial || previous?.partial) return "";
  if (now === before) return now === 0 ? "" : "0%";
  if (before === 0) return "new";
  const percent = Math.round((100 * (now - before)) / Math.abs(before));
  return `${percent > 0 ? "+" : ""}${percent}%`;
}

function rowCountOf({ rowCount, now }: Report): Cell {
  return { value: rowCount, text: formats.thousands.text(rowCount, now) };
}

/**
 * The figures of a ledger's headline. Without one, it is all of them, led by money, the number of
 * rows and a duration.
 */
export function leadingFigures({ ledger: { data }, summary, previous }: LedgerView): Figure[] {
  const figure = (
    { key, name, unit }: Pick<Figure, "key" | "name" | "unit">,
    read: (report: Report) => Cell,
  ): Figure => {
    const [current, before] = [read(summary), previous && read(previous)];
    const change = isQuantity(unit) ? changeOf(current, before) : "";
    return { key, name, unit, current, previous: before, change };
  };
  const figures = summary.columns.flatMap(({ key, name, unit }, at) =>
    key ? figure({ key, name, unit }, ({ total }) => total?.[at] ?? NO_DATA) : [],
  );
  const first = (unit: Unit): Figure | undefined => figures.find((each) => each.unit === unit);
  // The ledger's own heading says best what it counts, if its first number is that count.
  const own = first("number");
  const isCount =
    own &&
    (own.current.value ?? 0) === summary.rowCount &&
    (own.previous?.value ?? 0) === (previous?.rowCount ?? 0);
  const rows = figure(
    isCount ? own : { key: undefined, name: plural(data.noun), unit: "number" },
    rowCountOf,
  );
  const all = figures.map((each) => (isCount && each === own ? rows : each));
  const chosen = data.headline?.map((key) => all.find((each) => each.key === key));
  return [...new Set(chosen ?? [first("usd"), rows, first("seconds"), ...all])].filter(
    (each) => each !== undefined,
  );
}

/** A sentence on the ledgers that began within the previous period, whose growth may be no more than that. */
export function lateStarts({ span, ledgers }: Overview, timeZone: string): string[] {
  const late = ledgers.flatMap(({ ledger, summary, previous }) => {
    const oldest = Math.min(...Object.values(summary.oldest));
    const isLate = previous && previous.rowCount > 0 && oldest > (span.previous?.from ?? 0);
    return isLate ? `${ledger.name} (${new Calendar(timeZone).dateOf(oldest)})` : [];
  });
  return late.length > 0 ? [`Rows begin within the previous period: ${late.join(", ")}.`] : [];
}
