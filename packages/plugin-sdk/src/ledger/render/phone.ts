import { cutText } from "../../text/plain.ts";
import type { Cell } from "../measures.ts";
import { roundTo } from "../numbers.ts";
import type { Column, Report } from "../report/report.ts";
import { columnWidths, lineWidth, tableLines } from "./table.ts";

export const PHONE_COLUMNS = 40;
/** A further column is not worth cutting names shorter than this. */
const NAME_ROOM = { summary: 17, recent: 13 };
const LONGEST_HEADING = 16;
const LONGEST_FIGURE = 14;
const MOST_NOTES = 2;
const LARGE_NUMBER = /(?<![\d.,])(?:\d{2,3}(?:,\d{3})+|\d(?:,\d{3}){2,}|\d{5,})(?:\.\d+)?/;

/** `12.3K`, `123K`, `1.2M`. */
function shortNumber(digits: string): string {
  let value = Number(digits.replaceAll(",", ""));
  for (const suffix of "KMBT") {
    value /= 1000;
    if (value < 999.5) return `${roundTo(value, value < 100 ? 1 : 0)}${suffix}`;
  }
  return (value * 1e12).toExponential(1);
}

/** The column with short numbers. Any text that is still long may be cut like a name. */
function shortened(column: Column, cells: Cell[]): { column: Column; cells: Cell[] } {
  const name = cutText(column.name, LONGEST_HEADING, "…");
  if (column.unit === "date") return { column: { ...column, name }, cells };
  const isAmount = column.unit === "number" || column.unit === "usd";
  return {
    column: { ...column, name, unit: "text" },
    cells: cells.map(({ value, text: full }) => {
      const text =
        isAmount && typeof value === "number" ? full.replace(LARGE_NUMBER, shortNumber) : full;
      const isName = typeof value === "string" && text.startsWith(value);
      const fixed = text.length - (isName ? value.length : 0);
      return { value: fixed > LONGEST_FIGURE ? text : value, text };
    }),
  };
}

function saysNothing({ value, text, partial }: Cell): boolean {
  return text === "" || text === "-" || (value === 0 && !partial);
}

/** The columns after the first, the most important first. Where none is named, money leads. */
function byImportance({ columns, leading, view }: Report): number[] {
  const subject = view === "recent" ? columns.slice(1, 2) : [];
  const money = columns.filter(({ unit }) => unit === "usd");
  const named = leading?.flatMap((name) => columns.filter((column) => column.name === name));
  const figures = columns.filter(({ align }) => align === "right");
  const ranked = new Set([...(named ?? [...subject, ...money]), ...figures, ...columns]);
  return [...ranked].map((column) => columns.indexOf(column)).filter((index) => index > 0);
}

export interface PhoneTable {
  lines: string[];
  /** A figure that says something had to be left out. */
  isCut: boolean;
  /** The headings of all columns that are not shown. */
  hidden: string[];
}

/** A table within 40 columns. */
export async function phoneTable(report: Report, body: readonly Cell[][]): Promise<PhoneTable> {
  const cellsIn = (index: number): Cell[] => body.map((row) => row[index] as Cell);
  const parts = report.columns.map((column, index) => shortened(column, cellsIn(index)));
  const tableOf = (indexes: number[]): [Column[], Cell[][]] => [
    indexes.map((index) => parts[index]?.column as Column),
    body.map((_, line) => indexes.map((index) => parts[index]?.cells[line] as Cell)),
  ];
  const widths = await columnWidths(...tableOf([...parts.keys()]), NAME_ROOM[report.view]);
  const ranked = byImportance(report);
  const telling = ranked.filter((index) => !cellsIn(index).every(saysNothing));
  const chosen = [0, ...(telling.length > 0 ? telling : ranked).slice(0, 1)];
  for (const index of telling.slice(1)) {
    const width = lineWidth([...chosen, index].map((each) => widths[each] ?? 0));
    if (width <= PHONE_COLUMNS) chosen.push(index);
  }
  // A left-aligned column is part of the label, and stays beside it.
  const isLabel = (index: number): number => Number(report.columns[index]?.align === "left");
  chosen.sort((a, b) => Number(b === 0) - Number(a === 0) || isLabel(b) - isLabel(a));
  const lines = await tableLines(...tableOf(chosen), PHONE_COLUMNS);
  const hidden = report.columns.flatMap(({ name }, index) => (chosen.includes(index) ? [] : name));
  return { lines, isCut: telling.some((index) => !chosen.includes(index)), hidden };
}

/** The first lines of a footer. One that is vital, or calls a figure partial, always stays. */
export function phoneFooter(
  { footer, vitalFooter }: Report,
  { isCut = false, hidden = [] }: Partial<PhoneTable> = {},
): string[] {
  const isVital = (line: string): boolean =>
    /\bpartial\b/i.test(line) || (!!vitalFooter && line.search(vitalFooter) >= 0);
  const explainsHidden = (line: string): boolean =>
    hidden.some((heading) => line.toLowerCase().startsWith(`${heading.toLowerCase()} means `));
  let room = MOST_NOTES - footer.filter(isVital).length;
  const kept = footer.filter((line) => isVital(line) || (!explainsHidden(line) && room-- > 0));
  if (!isCut && kept.length === footer.length) return kept;
  return [...kept.slice(0, -1), `${kept.at(-1) ?? ""} Add "wide" for more.`.trim()];
}
