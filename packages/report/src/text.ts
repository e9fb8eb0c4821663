import { cutText, printableText } from "@hermes/plugin-sdk";
import { fittedTable, tableLines } from "@hermes/plugin-sdk/internal";
import {
  type Cell,
  type Column,
  counted,
  isQuantity,
  type Role,
  singular,
} from "@hermes/plugin-sdk/ledger";
import { lateStarts, leadingFigures } from "./figures.ts";
import type { Overview } from "./gather.ts";

const MOST_MODELS = 8;
const COUNTS: readonly (Role | undefined)[] = ["calls", "errors"];
const LONGEST_LABEL = 40;
/** Below this width the busiest label would squeeze the ledgers' titles. */
const ROOMY_COLUMNS = 76;

export interface TextOptions {
  /** The profiles to name, if any. */
  profiles: readonly string[];
  timeZone: string;
  width: number | undefined;
}

const name = (text: string): Cell => ({ value: text, text });
const fixed = (text: string): Cell => ({ value: null, text });
const left = (heading: string): Column => ({ name: heading, unit: "text", align: "left" });
const right = (heading: string): Column => ({ name: heading, unit: "number", align: "right" });

function wrapped(text: string, width = Number.POSITIVE_INFINITY): string[] {
  const lines: string[] = [];
  for (const word of printableText(text).split(" ")) {
    const last = lines.pop();
    if (last === undefined) lines.push(word);
    else if (last.length + word.length < width) lines.push(`${last} ${word}`);
    else lines.push(last, `  ${word}`);
  }
  return lines;
}

function ledgerTable({ ledgers, span }: Overview, width: number | undefined): Promise<string[]> {
  const isRoomy = (width ?? ROOMY_COLUMNS) >= ROOMY_COLUMNS;
  const rows = ledgers.flatMap((view) => {
    const figures = leadingFigures(view).filter(
      ({ current, previous }) => !["-", ""].includes(current.text) || previous?.value,
    );
    const top = cutText(view.summary.rows[0]?.[0]?.text ?? "", LONGEST_LABEL, "…");
    return figures.map(({ name: figure, current, previous, change }, index) => [
      name(index === 0 ? view.summary.title : ""),
      name(figure),
      current,
      ...(span.previous ? [previous ?? fixed("-"), fixed(change)] : []),
      ...(isRoomy ? [name(index === 0 ? top : "")] : []),
    ]);
  });
  const compared = span.previous ? [right("before"), right("change")] : [];
  const columns = [left("ledger"), left(""), right("total"), ...compared];
  return tableLines(isRoomy ? [...columns, left("top")] : columns, rows, width);
}

async function modelTable({ models }: Overview, width: number | undefined): Promise<string[]> {
  if (models.rows.length === 0) return [];
  // Where room is short, the counts behind the cost and the rate go before the models' names do.
  const isTight = (width ?? ROOMY_COLUMNS) < ROOMY_COLUMNS && models.columns.length > 6;
  const isKept = (_: unknown, at: number): boolean =>
    !isTight || !COUNTS.includes(models.columns[at]?.role);
  const rows = models.rows.slice(0, MOST_MODELS).map((row) => row.filter(isKept));
  const lines = await fittedTable(models.columns.filter(isKept), rows, width);
  const rest = models.rows.length - MOST_MODELS;
  return rest > 0
    ? [...lines, ...wrapped(`and ${counted(rest, "more model")}; --json has all`, width)]
    : lines;
}

/** A line for each period, with each ledger's cost or else its first figure. */
async function periodTable(
  { ledgers, span }: Overview,
  width: number | undefined,
): Promise<string[]> {
  const series = ledgers.flatMap(({ ledger, periods: { columns, rows } }) => {
    const money = columns.findIndex(({ unit }) => unit === "usd");
    const at = money >= 0 ? money : columns.findIndex(({ unit }) => isQuantity(unit));
    if (at < 0 || rows.length === 0) return [];
    return {
      heading: `/${ledger.data.command}`,
      cells: new Map(rows.map((row) => [row[0]?.text ?? "", row[at]])),
    };
  });
  if (!span.period || series.length === 0) return [];
  const labels = [...new Set(series.flatMap(({ cells }) => [...cells.keys()]))].sort().reverse();
  return fittedTable(
    [left(singular(span.period)), ...series.map(({ heading }) => right(heading))],
    labels.map((label) => [
      fixed(label),
      ...series.map(({ cells }) => cells.get(label) ?? fixed("-")),
    ]),
    width,
  );
}

/** The report as a terminal shows it. */
export async function overviewText(
  overview: Overview,
  { profiles, timeZone, width }: TextOptions,
): Promise<string> {
  const { span, ledgers, models, warnings } = overview;
  const against = span.previous ? `, against ${span.previous.label}` : "";
  const heading = [`Report, ${span.window.label}${against} (${timeZone})`];
  if (profiles.length > 0) heading.push(`Profiles: ${profiles.join(", ")}`);
  const notes = [
    // Money is never shown without its small print.
    ...ledgers.flatMap(({ summary }) =>
      summary.columns.some(({ unit }) => unit === "usd") ? summary.footer : [],
    ),
    models.notes.join(" "),
    ...ledgers.flatMap(({ ledger: { name, sources } }) =>
      sources.length < profiles.length
        ? `${name} covers only ${sources.map((each) => each.name).join(", ")}.`
        : [],
    ),
    ...lateStarts(overview, timeZone),
    ...warnings.map(({ ledger, message }) => `Warning, ${ledger}: ${message}`),
  ];
  const paragraph = (lines: string[]): string[] =>
    lines.filter(Boolean).flatMap((line) => wrapped(line, width));
  return [
    paragraph(heading),
    ledgers.length > 0 ? await ledgerTable(overview, width) : [],
    await modelTable(overview, width),
    await periodTable(overview, width),
    paragraph(notes),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
