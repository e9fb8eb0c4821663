import { printableText } from "../../text/plain.ts";
import type { Cell, Value } from "../measures.ts";
import type { Column, Report } from "../report/report.ts";

/** Goes up only when a key is removed or changes its meaning. */
export const JSON_VERSION = 1;

// Spreadsheets run a cell that starts like this, also in its full-width form.
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

/** Sums of decimals pick up noise in their last digits. */
function exported({ value }: Cell): Value {
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return isFraction ? Number(value.toPrecision(14)) : value;
}

/** A report as the object that `--json` prints. */
export function reportJson(report: Report): Record<string, unknown> {
  const { columns, window } = report;
  const keyed = (cells: Cell[]): Record<string, Value> =>
    Object.fromEntries(cells.map((cell, index) => [columns[index]?.name, exported(cell)]));
  return {
    version: JSON_VERSION,
    ledger: report.ledger,
    title: report.title,
    view: report.view,
    group: report.group ?? null,
    now: report.now,
    time_zone: report.timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone,
    window: { label: window.label, from: window.from ?? null, to: window.to ?? null },
    row_count: report.rowCount,
    columns: columns.map(({ name, unit }) => ({ name, unit })),
    rows: report.rows.map(keyed),
    total: report.total ? keyed(report.total) : null,
    footer: report.footer,
    skipped: report.skipped,
    warnings: report.warnings,
    ...(report.isOwnOnly && { own_only: true }),
  };
}

/** JSON that is safe to print: `JSON.stringify` leaves some control characters as they are. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).split("\n").map(printableText).join("\n");
}

function csvText(text: string): string {
  // Where the list separator is a semicolon, a spreadsheet can start a new cell after one.
  const printable = printableText(text).replace(/;(?=[\s"]*[=+\-@＝＋－＠])/g, ";'");
  const safe = FORMULA.test(printable) ? `'${printable}` : printable;
  return /[",;]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csvCell(cell: Cell, column: Column | undefined): string {
  const value = exported(cell);
  if (typeof value === "string") return csvText(value);
  const isTime = typeof value === "number" && column?.unit === "time";
  return isTime ? new Date(Math.round(value * 1000)).toISOString() : String(value ?? "");
}

/** The table with plain numbers, and times in ISO 8601. */
export function csvLines({ columns, rows, total }: Report): string[] {
  return [
    columns.map(({ name }) => csvText(name)),
    ...[...rows, ...(total ? [total] : [])].map((row) =>
      row.map((cell, at) => csvCell(cell, columns[at])),
    ),
  ].map((cells) => cells.join(","));
}
