import { type RecentColumn, recentColumns, type Views } from "../declaration.ts";
import { formats, type Unit } from "../formats.ts";
import { type Cell, cellOf, picker } from "../measures.ts";
import type { Fold } from "./report.ts";
import { NONE_RECORDED } from "./summary.ts";

function cellIn<Row>(row: Row, column: RecentColumn<Row>, now: number): Cell {
  if (typeof column === "object") return cellOf(picker(column.value)(row, ""), column.format, now);
  const value = picker(column)(row, "");
  return cellOf(value === "" && typeof column !== "function" ? "unknown" : value, undefined, now);
}

function unitOf<Row>(column: RecentColumn<Row>, cells: (Cell | undefined)[]): Unit {
  if (typeof column === "object") return column.format.unit;
  return cells.some((cell) => typeof cell?.value === "number") ? "number" : "text";
}

/** The last `limit` rows, in reverse order of writing. */
export function recentFold<Row extends { ts: number }>(
  views: Views<Row>,
  limit: number,
  now: number,
): Fold<Row> {
  const ring: Row[] = [];
  let rowCount = 0;
  return {
    add(row) {
      if (views.recentWhere && !views.recentWhere(row)) return;
      ring[rowCount++ % limit] = row;
    },
    async finish() {
      const when: RecentColumn<Row> = { value: (row) => row.ts, format: formats.age };
      const columns = [["when", when] as const, ...recentColumns(views.recent)];
      const oldest = rowCount % limit;
      const rows = [...ring.slice(oldest), ...ring.slice(0, oldest)]
        .reverse()
        .map((row) => columns.map(([, column]) => cellIn(row, column, now)));
      const { empty = NONE_RECORDED } = views;
      return {
        columns: columns.map(([name, column], index) => ({
          name,
          unit: unitOf(
            column,
            rows.map((cells) => cells[index]),
          ),
          align: index < (views.recentLeftAligned ?? 1) ? "left" : "right",
        })),
        rows,
        total: undefined,
        rowCount,
        empty: (typeof empty === "string" ? empty : empty.text(0)) ?? NONE_RECORDED,
        footer: [],
      };
    },
  };
}
