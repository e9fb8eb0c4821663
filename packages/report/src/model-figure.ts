import type { PooledReport } from "@hermes/plugin-sdk/internal";
import type { Cell, Role, Unit } from "@hermes/plugin-sdk/ledger";
import type { KnownLedger } from "./sources.ts";

export const NO_DATA: Cell = { value: null, text: "-" };
export const ZERO: Cell = { value: 0, text: "0" };

/** One column of the table of models. */
export interface ModelFigure {
  name: string;
  unit: Unit;
  role?: Role | undefined;
  of(model: string): Cell;
}

export function modelGrouping({ data }: KnownLedger): string | undefined {
  return data.groups.find((word) => data.dimensions[word] === "model");
}

/** The profiles in which no rows means that nothing happened. */
export function recordingIn({ data: { hooks }, sources }: KnownLedger): string[] {
  return sources
    .filter(({ hasRecorded = true }) => hasRecorded)
    .filter(({ ctx }) => hooks.length === 0 || hooks.some((hook) => ctx.host.has(hook)))
    .map(({ name }) => name);
}

/** Whether a label that the table lacks may have rows all the same. */
const isCut = ({ rows, lineCount = rows.length }: PooledReport): boolean => lineCount > rows.length;

/** Looks up one metric by label. */
export function cellsOf(report: PooledReport, key: string, absent = NO_DATA): ModelFigure["of"] {
  const at = report.columns.findIndex((column) => column.key === key);
  const cells = new Map(report.rows.map((row) => [row[0]?.value, row[at]]));
  return (label) => cells.get(label) ?? (isCut(report) ? NO_DATA : absent);
}
