import type { Cell, Report, Role, Unit } from "@hermes/plugin-sdk/ledger";
import type { KnownLedger } from "./sources.ts";

export const NO_DATA: Cell = { value: null, text: "-" };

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

/** Looks up one metric by label. */
export function cellsOf(report: Report, key: string, absent = NO_DATA): ModelFigure["of"] {
  const at = report.columns.findIndex((column) => column.key === key);
  const cells = new Map(report.rows.map((row) => [row[0]?.value, row[at]]));
  return (label) => cells.get(label) ?? absent;
}
