import { Calendar, type Cell, formats, type Report, type Unit } from "@hermes/plugin-sdk/ledger";
import type { LedgerView, Overview } from "./gather.ts";

const NO_DATA: Cell = { value: null, text: "-" };

/** One of a ledger's leading figures, beside that of the previous period. */
export interface Figure {
  name: string;
  unit: Unit;
  current: Cell;
  previous: Cell | undefined;
  /** Such as `+12%`; empty if the two cannot be compared. */
  change: string;
}

export function isQuantity(unit: Unit): boolean {
  return unit !== "text" && unit !== "date" && unit !== "time";
}

function changeOf(current: Cell, previous: Cell | undefined): string {
  const [now, before] = [current.value, previous?.value];
  if (typeof now !== "number" || typeof before !== "number") return "";
  // A total that is marked as partial says nothing about growth.
  if (current.text.endsWith("+") || previous?.text.endsWith("+")) return "";
  if (now === before) return now === 0 ? "" : "0%";
  if (before === 0) return "new";
  const percent = Math.round((100 * (now - before)) / Math.abs(before));
  return `${percent > 0 ? "+" : ""}${percent}%`;
}

/** Chosen by unit, so that any ledger has them: money, the number of rows, and a duration. */
export function leadingFigures({ ledger, summary, previous }: LedgerView): Figure[] {
  const figure = (name: string, unit: Unit, read: (report: Report) => Cell): Figure => {
    const [current, before] = [read(summary), previous && read(previous)];
    return { name, unit, current, previous: before, change: changeOf(current, before) };
  };
  const first = (unit: Unit): Figure[] => {
    const at = summary.columns.findIndex((column) => column.unit === unit);
    const name = summary.columns[at]?.name;
    return name ? [figure(name, unit, ({ total }) => total?.[at] ?? NO_DATA)] : [];
  };
  // The ledger's own heading says best what it counts, if its first figure is that count.
  const [own] = first("number");
  const isCount = own && (own.current.value ?? 0) === summary.rowCount;
  const rows = figure(
    isCount ? own.name : `${ledger.data.noun}s`,
    "number",
    ({ rowCount, now }) => ({
      value: rowCount,
      text: formats.thousands.text(rowCount, now),
    }),
  );
  return [...first("usd"), rows, ...first("seconds")];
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
