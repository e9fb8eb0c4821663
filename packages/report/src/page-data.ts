import { cutText, printableText } from "@hermes/plugin-sdk";
import { type Cell, type Column, formats } from "@hermes/plugin-sdk/ledger";
import { lateStarts, leadingFigures } from "./figures.ts";
import type { Overview } from "./gather.ts";
import type { PageCell, PageTable, PageView } from "./page-types.ts";
import { periodLabels } from "./windows.ts";

const LONGEST_LABEL = 120;
const LONGEST_NOTE = 600;
const MOST_NOTES = 40;

/** How much of each table the page holds. */
export interface Caps {
  rows: number;
  periods: number;
}

interface Grid {
  columns: Column[];
  rows: Cell[][];
  total?: Cell[] | undefined;
}

const label = (text: string): string => printableText(cutText(text, LONGEST_LABEL, "…"));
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

function pageTable(
  name: string,
  { columns, rows, total }: Grid,
  most: number,
  which = "first",
): PageTable {
  const counts = total ? "; the total counts all" : "";
  return {
    name,
    columns: columns.map(({ name, unit }) => ({ name: label(name), unit })),
    rows: rows.slice(0, most).map((row) => row.map(pageCell)),
    total: total?.map(pageCell),
    cut:
      rows.length > most
        ? `These are the ${which} ${most} of ${whole(rows.length)} lines${counts}.`
        : undefined,
  };
}

export function pageView(overview: Overview, timeZone: string, caps: Caps): PageView {
  const { span, period, extent, ledgers, models, warnings } = overview;
  // Rows can be dated after the present, and an open window holds those too.
  const used = ledgers.flatMap(({ periods }) => periods.rows.map((row) => row[0]?.text ?? ""));
  const axis = [...new Set([...periodLabels(period, ...extent, timeZone), ...used])]
    .filter((each) => /^\d/.test(each))
    .sort();
  const notes = lateStarts(overview, timeZone);
  if (axis.length > caps.periods) {
    notes.push(`Charts show the newest ${caps.periods} of ${whole(axis.length)} ${period}.`);
  }
  return {
    label: span.window.label,
    against: span.previous?.label,
    axis: axis.slice(-caps.periods),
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
        pageTable(report.group ?? "", report, caps.rows),
      ),
      periods: pageTable(period, view.periods, caps.periods, "newest"),
      empty: label(view.summary.empty),
      notes: sentences(view.summary.footer),
    })),
    models: pageTable("models", models, caps.rows),
    modelNotes: sentences(models.notes),
    warnings: sentences(warnings.map(({ ledger, message }) => `${ledger}: ${message}`)),
    notes: sentences(notes),
  };
}
