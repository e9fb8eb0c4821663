import { printableText } from "../../text/plain.ts";
import type { Cell } from "../measures.ts";
import type { Column } from "../report/report.ts";

const GAP = "  ";
const COMFORTABLE_NAME = 8;
const SHORTEST_NAME = 4;
/** A table that has to be split anyway can afford longer names. */
const ROOMY_NAME = 20;
/** A hand-edited file can hold a label of any length, which would widen every line. */
const LONGEST_NAME = 240;

type Width = (text: string) => number;

/** A cell's text: a name that may be shortened, then figures that may not. */
interface Piece {
  name: string;
  fixed: string;
}

async function widthFor(pieces: Piece[][]): Promise<Width> {
  const isAscii = pieces.every((row) =>
    row.every(({ name, fixed }) => /^[ -~]*$/.test(name + fixed)),
  );
  if (isAscii) return (text) => text.length;
  const { default: stringWidth } = await import("string-width");
  return (text) => stringWidth(text);
}

function pieceOf({ value, text }: Cell, column: Column | undefined): Piece {
  const isName = column?.unit === "text" && typeof value === "string" && text.startsWith(value);
  const name = isName ? value : "";
  return { name: printableText(name), fixed: printableText(text.slice(name.length)) };
}

/** Cuts from the middle, because names such as those of models often differ only at the end. */
function shorten(name: string, room: number, width: Width): string {
  if (width(name) <= room) return name;
  const letters = /^[ -~]*$/.test(name)
    ? [...name]
    : Array.from(new Intl.Segmenter().segment(name), ({ segment }) => segment);
  let [head, tail] = ["", ""];
  for (let left = room - 1, atHead = true; ; atHead = !atHead) {
    const letter = atHead ? letters.shift() : letters.pop();
    left -= width(letter ?? "");
    if (letter === undefined || left < 0) return `${head}…${tail}`;
    if (atHead) head += letter;
    else tail = letter + tail;
  }
}

export function lineWidth(widths: readonly number[]): number {
  return widths.reduce((a, b) => a + b + GAP.length, -GAP.length);
}

/** Narrows the widest column first until the table fits or every column is at its floor. */
function narrow(widths: number[], floors: number[], limit: number): void {
  let excess = lineWidth(widths) - limit;
  for (; excess > 0; excess--) {
    const spare = widths.map((width, index) => (width > (floors[index] ?? 0) ? width : 0));
    const widest = Math.max(...spare);
    if (widest === 0) return;
    widths[spare.indexOf(widest)] = widest - 1;
  }
}

/** `widthsWith` gives the columns' widths when names are cut to a length. */
async function measure(columns: readonly Column[], rows: readonly (readonly Cell[])[]) {
  const headings = columns.map(({ name }) => ({ name: "", fixed: printableText(name) }));
  const pieces = [
    headings,
    ...rows.map((row) => row.map((cell, at) => pieceOf(cell, columns[at]))),
  ];
  const width = await widthFor(pieces);
  const sizes = pieces.map((row) =>
    row.map(({ name, fixed }) => [width(name), width(fixed)] as const),
  );
  const widthsWith = (nameRoom: number): number[] =>
    columns.map((_, at) =>
      sizes.reduce((widest, row) => {
        const [name, fixed] = row[at] ?? [0, 0];
        return Math.max(widest, Math.min(name, nameRoom) + fixed);
      }, 0),
    );
  return { pieces, width, sizes, widthsWith };
}

/** Each column's width when names are cut to `nameRoom`. */
export async function columnWidths(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  nameRoom: number,
): Promise<number[]> {
  return (await measure(columns, rows)).widthsWith(nameRoom);
}

function layOut(
  columns: readonly Column[],
  { pieces, width, sizes, widthsWith }: Awaited<ReturnType<typeof measure>>,
  limit: number,
): string[] {
  const widths = widthsWith(LONGEST_NAME);
  if (Number.isFinite(limit)) {
    narrow(widths, widthsWith(COMFORTABLE_NAME), limit);
    narrow(widths, widthsWith(SHORTEST_NAME), limit);
  }
  return pieces.map((row, line) =>
    row
      .map(({ name, fixed }, at) => {
        const [nameWidth, fixedWidth] = sizes[line]?.[at] ?? [0, 0];
        const room = (widths[at] ?? 0) - fixedWidth;
        const shown = nameWidth > room ? shorten(name, room, width) : name;
        const padding = " ".repeat(Math.max(0, room - (shown === name ? nameWidth : width(shown))));
        return columns[at]?.align === "left" ? shown + fixed + padding : padding + shown + fixed;
      })
      .join(GAP)
      .trimEnd(),
  );
}

/**
 * A table's lines, headings first, padded by display width. To fit `limit` columns it shortens
 * names, never a heading or a number; a table that still does not fit stays wider.
 */
export async function tableLines(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  limit = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  return layOut(columns, await measure(columns, rows), limit);
}

/** Like `tableLines`, but columns that do not fit continue below, beside the first column again. */
export async function fittedTable(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  limit = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  const measured = await measure(columns, rows);
  const { widthsWith } = measured;
  if (!Number.isFinite(limit) || lineWidth(widthsWith(COMFORTABLE_NAME)) <= limit)
    return layOut(columns, measured, limit);
  const widths = widthsWith(ROOMY_NAME);
  const lines: string[] = [];
  let start = 1;
  do {
    let end = start + 1;
    const part = <T>(cells: readonly T[], until = end): T[] => [
      ...cells.slice(0, 1),
      ...cells.slice(start, until),
    ];
    while (end < columns.length && lineWidth(part(widths, end + 1)) <= limit) end++;
    if (start > 1) lines.push("");
    const cut = rows.map((row) => part(row));
    for (const line of await tableLines(part(columns), cut, limit)) lines.push(line);
    start = end;
  } while (start < columns.length);
  return lines;
}
