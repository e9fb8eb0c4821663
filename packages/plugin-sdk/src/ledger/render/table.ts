import { printableText } from "../../text/plain.ts";
import type { Cell } from "../measures.ts";
import type { Column } from "../report/report.ts";

const GAP = "  ";
const COMFORTABLE_NAME = 8;
const SHORTEST_NAME = 4;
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

/** Narrows the widest column first until the table fits or every column is at its floor. */
function narrow(widths: number[], floors: number[], limit: number): void {
  let excess = widths.reduce((a, b) => a + b + GAP.length, -GAP.length) - limit;
  for (; excess > 0; excess--) {
    const spare = widths.map((width, index) => (width > (floors[index] ?? 0) ? width : 0));
    const widest = Math.max(...spare);
    if (widest === 0) return;
    widths[spare.indexOf(widest)] = widest - 1;
  }
}

/**
 * A table's lines, headings first, padded by display width. To fit `limit` columns it shortens
 * names and then headings, never a number; a table that still does not fit stays wider.
 */
export async function tableLines(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  limit = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  const headings = columns.map(({ name }) => ({ name: printableText(name), fixed: "" }));
  const pieces = [
    headings,
    ...rows.map((row) => row.map((cell, at) => pieceOf(cell, columns[at]))),
  ];
  const width = await widthFor(pieces);
  const sizes = pieces.map((row) =>
    row.map(({ name, fixed }) => [width(name), width(fixed)] as const),
  );
  const widthsWith = (nameRoom: number, headingRoom: number): number[] =>
    columns.map((_, at) =>
      sizes.reduce((widest, row, line) => {
        const [name, fixed] = row[at] ?? [0, 0];
        return Math.max(widest, Math.min(name, line === 0 ? headingRoom : nameRoom) + fixed);
      }, 0),
    );
  const widths = widthsWith(LONGEST_NAME, LONGEST_NAME);
  if (Number.isFinite(limit)) {
    narrow(widths, widthsWith(COMFORTABLE_NAME, LONGEST_NAME), limit);
    narrow(widths, widthsWith(SHORTEST_NAME, SHORTEST_NAME), limit);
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
