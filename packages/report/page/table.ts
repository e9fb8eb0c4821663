import type { PageCell, PageTable } from "../src/page-types.ts";
import { element, notes, numberOf, textOf } from "./dom.ts";

const collator = new Intl.Collator("en", { numeric: true });

/** A phone shows only the first columns without scrolling, so money follows the label there. */
function moneyFirst(table: PageTable): PageTable {
  const isEarly = (at: number): boolean => at === 0 || table.columns[at]?.unit === "usd";
  const ordered = <T>(line: T[]): T[] => [
    ...line.filter((_, at) => isEarly(at)),
    ...line.filter((_, at) => !isEarly(at)),
  ];
  const { columns, rows, other, total } = table;
  return {
    ...table,
    columns: ordered(columns),
    rows: rows.map(ordered),
    other: other && ordered(other),
    total: total && ordered(total),
  };
}

/** A table that sorts by any heading. Figures with no data stay last either way. */
export function sortableTable(given: PageTable, name: string): HTMLElement {
  const table = matchMedia("(max-width: 520px)").matches ? moneyFirst(given) : given;
  const isText = table.columns.map(({ unit }) => unit === "text" || unit === "date");
  const classOf = (at: number): Record<string, string> => ({
    class: table.columns[at]?.unit === "text" ? "name" : isText[at] ? "date" : "figure",
  });
  const line = (row: PageCell[]): HTMLElement =>
    element(
      "tr",
      {},
      ...row.map((cell, at) =>
        at === 0
          ? element("th", { scope: "row", ...classOf(at) }, element("bdi", {}, textOf(cell)))
          : element("td", classOf(at), element("bdi", {}, textOf(cell))),
      ),
    );
  // The line for all the rest stays last in any order.
  const lines = (rows: PageCell[][]): HTMLElement[] =>
    [...rows, ...(table.other ? [table.other] : [])].map(line);
  const body = element("tbody", {}, ...lines(table.rows));

  function sortBy(at: number, heading: HTMLElement): void {
    const was = heading.getAttribute("aria-sort");
    const ascends = was ? was === "descending" : isText[at];
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    const sign = ascends ? 1 : -1;
    const sorted = [...table.rows].sort((a, b) => {
      if (isText[at]) return sign * collator.compare(textOf(a[at]), textOf(b[at]));
      const [one, other] = [numberOf(a[at]), numberOf(b[at])];
      return one === null || other === null
        ? Number(one === null) - Number(other === null)
        : sign * (one - other);
    });
    body.replaceChildren(...lines(sorted));
  }

  const headings = table.columns.map((column, at): HTMLElement => {
    const button = element("button", { type: "button" }, column.name);
    const heading = element("th", { scope: "col", ...classOf(at) }, button);
    button.addEventListener("click", () => sortBy(at, heading));
    return heading;
  });
  const grid = element(
    "table",
    { "aria-label": name },
    element("thead", {}, element("tr", {}, ...headings)),
    body,
    table.total && element("tfoot", {}, line(table.total)),
  );
  const scroller = element(
    "div",
    { class: "scroller", tabindex: "0", role: "group", "aria-label": name },
    grid,
  );
  return element("div", {}, scroller, notes(table.cut ? [table.cut] : []));
}
