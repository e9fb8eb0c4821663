import { cutText, printableText } from "@hermes/plugin-sdk";
import { type Cell, type Column, formats } from "@hermes/plugin-sdk/ledger";
import { lateStarts, leadingFigures } from "./figures.ts";
import type { LedgerView, Overview } from "./gather.ts";
import { MOST_SHARES, type PageLimits } from "./page-limits.ts";
import type { PageCell, PageShares, PageTable, PageView } from "./page-types.ts";
import { periodLabels } from "./windows.ts";

const LONGEST_LABEL = 120;
const LONGEST_NOTE = 600;
const MOST_NOTES = 40;
const SPENDING = ["model", "user", "job"];

interface Grid {
  columns: Column[];
  rows: Cell[][];
  total?: Cell[] | undefined;
  /** How many lines there are, if `rows` holds only the first. */
  lineCount?: number | undefined;
  rests?: ReadonlyMap<number, Cell[]> | undefined;
}

export const label = (text: string): string => printableText(cutText(text, LONGEST_LABEL, "…"));
const whole = (count: number): string => formats.thousands.text(count, 0);

function sentences(lines: readonly string[]): string[] {
  const shown = lines
    .slice(0, MOST_NOTES)
    .map((line) => printableText(cutText(line, LONGEST_NOTE, "…")));
  return lines.length > MOST_NOTES
    ? [...shown, `And ${lines.length - MOST_NOTES} more; --json has all.`]
    : shown;
}

function pageCell({ value, text }: Cell): PageCell {
  if (typeof value === "string") return label(text);
  if (typeof value !== "number") return [value, label(text)];
  return String(value) === text ? value : [Number(value.toPrecision(14)), label(text)];
}

/** The line that stands for all after the first `most`. */
function otherLine({ rests, lineCount = 0 }: Grid, most: number): Cell[] | undefined {
  const cells = rests?.get(most);
  const text = `other (${whole(lineCount - most)})`;
  return cells && [{ value: text, text }, ...cells];
}

function pageTable(name: string, grid: Grid, most: number, which = "first"): PageTable {
  const { columns, rows, total, lineCount = rows.length } = grid;
  const counts = total ? "; the total counts all" : "";
  return {
    name,
    columns: columns.map(({ name, unit }) => ({ name: label(name), unit })),
    rows: rows.slice(0, most).map((row) => row.map(pageCell)),
    other: otherLine(grid, most)?.map(pageCell),
    total: total?.map(pageCell),
    cut:
      lineCount > most
        ? `These are the ${which} ${most} of ${whole(lineCount)} lines${counts}.`
        : undefined,
  };
}

/** A ledger's cost by model, user and job, as far as it declares those. */
function spendingOf({ ledger: { data }, summary, others }: LedgerView): PageShares[] {
  const cost = data.metrics.find(({ role }) => role === "cost");
  return SPENDING.flatMap((name) => {
    const report = [summary, ...others].find(({ group = "" }) => data.dimensions[group] === name);
    const at = report?.columns.findIndex(({ key }) => cost && key === cost.key) ?? -1;
    const total = Number(report?.total?.[at]?.value);
    if (!report || !(total > 0)) return [];
    const other = otherLine(report, MOST_SHARES);
    const shares = [...report.rows.slice(0, MOST_SHARES), ...(other ? [other] : [])].map((row) => ({
      label: label(row[0]?.text ?? ""),
      text: label(row[at]?.text ?? ""),
      fraction: Number((Number(row[at]?.value) / total).toFixed(4)),
    }));
    return { name, shares };
  });
}

export function pageView(overview: Overview, timeZone: string, limits: PageLimits): PageView {
  const { span, period, extent, ledgers, models, warnings } = overview;
  // Rows can be dated after the present, and an open window holds those too.
  const used = ledgers.flatMap(({ periods }) => periods.rows.map((row) => row[0]?.text ?? ""));
  const axis = [...new Set([...periodLabels(period, ...extent, timeZone), ...used])]
    .filter((each) => /^\d/.test(each))
    .sort();
  const notes = lateStarts(overview, timeZone);
  if (axis.length > limits.periods) {
    notes.push(`Charts show the newest ${limits.periods} of ${whole(axis.length)} ${period}.`);
  }
  return {
    label: span.window.label,
    against: span.previous?.label,
    axis: axis.slice(-limits.periods),
    ledgers: ledgers.map((view) => ({
      name: view.ledger.name,
      title: label(view.summary.title),
      command: view.ledger.data.command,
      profiles: view.ledger.sources.map(({ name }) => name),
      figures: leadingFigures(view).map(({ name, current, previous, change }) => ({
        name: label(name),
        text: label(current.text),
        previous: previous && label(previous.text),
        change,
      })),
      tables: [view.summary, ...view.others].map((report) =>
        pageTable(report.group ?? "", report, limits.rows),
      ),
      periods: pageTable(period, view.periods, limits.periods, "newest"),
      empty: label(view.summary.empty),
      notes: sentences(view.summary.footer),
    })),
    spending: ledgers.flatMap(spendingOf).slice(0, SPENDING.length),
    models: pageTable("models", models, limits.rows),
    modelNotes: sentences(models.notes),
    warnings: sentences(warnings.map(({ ledger, message }) => `${ledger}: ${message}`)),
    notes: sentences(notes),
  };
}
