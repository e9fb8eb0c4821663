import type { PooledQuery } from "@hermes/plugin-sdk/internal";
import {
  type Cell,
  type Column,
  isQuantity,
  type Metric,
  ROLES,
  type Role,
} from "@hermes/plugin-sdk/ledger";
import { errorRate, rateQuery } from "./error-rate.ts";
import {
  cellsOf,
  type ModelFigure,
  modelGrouping,
  NO_DATA,
  recordingIn,
  ZERO,
} from "./model-figure.ts";
import type { Answers, KnownLedger } from "./sources.ts";

export interface ModelTable {
  columns: (Column & { role?: Role | undefined })[];
  rows: Cell[][];
  /** At least this many models have rows, though a page keeps fewer. */
  lineCount: number;
  notes: string[];
}

/** Calls come before errors, because they tell over which span errors can become a rate. */
export function readingOrder(ledgers: readonly KnownLedger[]): KnownLedger[] {
  const rank = ({ data }: KnownLedger): number =>
    Math.min(
      ROLES.length,
      ...data.metrics.flatMap(({ role }) => (role ? ROLES.indexOf(role) : [])),
    );
  return ledgers.toSorted((a, b) => rank(a) - rank(b));
}

function joinedMetrics(ledger: KnownLedger): Metric[] {
  const { metrics, perModel } = ledger.data;
  if (!modelGrouping(ledger)) return [];
  return metrics.filter(({ key, unit }) => perModel?.includes(key) ?? isQuantity(unit));
}

/** What the table of models needs from `ledger`. */
export function joinQueries(
  ledger: KnownLedger,
  scope: Pick<PooledQuery, "window" | "cuts">,
  answers: Answers,
  ledgers: readonly KnownLedger[],
): [string, PooledQuery][] {
  const metrics = joinedMetrics(ledger).map(({ key }) => key);
  const rated = rateQuery(ledger, answers, ledgers);
  const common = { ...scope, group: modelGrouping(ledger) };
  const queries: [string, PooledQuery][] = [];
  if (metrics.length > 0 || rated) queries.push(["joined", { ...common, metrics }]);
  if (rated) queries.push(["rated", { ...common, ...rated }]);
  return queries;
}

function medianNote(names: readonly string[]): string {
  const list = new Intl.ListFormat("en").format(names);
  return `${list.charAt(0).toUpperCase()}${list.slice(1)} ${names.length > 1 ? "are medians" : "is a median"}.`;
}

/** One line for each model, with the metrics of every ledger that can be grouped by model. */
export function joinModels(
  answers: Answers,
  ledgers: readonly KnownLedger[],
  timeZone: string,
): ModelTable {
  const rate = errorRate(answers, ledgers, timeZone);
  const taken = new Set(["model", rate.figure?.name]);
  const figures: ModelFigure[] = [];
  const medians: string[] = [];
  // Each ledger lists its weightiest first, so the costliest models lead.
  const models = new Set<string>();
  let longest = 0;
  for (const ledger of ledgers) {
    const report = answers.get(ledger.name)?.get("joined");
    if (!report) continue;
    longest = Math.max(longest, report.lineCount ?? 0);
    for (const [label] of report.rows) models.add(String(label?.value));
    for (const { key, heading, unit, aggregate, role } of joinedMetrics(ledger)) {
      const name = taken.has(heading) ? `/${ledger.data.command} ${heading}` : heading;
      const isZero = aggregate === "sum" && unit === "number" && recordingIn(ledger).length > 0;
      figures.push({ name, unit, role, of: cellsOf(report, key, isZero ? ZERO : NO_DATA) });
      taken.add(name);
      if (aggregate === "median" && report.rows.length > 0) medians.push(name);
    }
    if (rate.figure && ledger === rate.after) figures.push(rate.figure);
  }
  const notes = [...rate.notes, ...(medians.length > 0 ? [medianNote(medians)] : [])];
  return {
    columns: [
      { name: "model", unit: "text", align: "left" },
      ...figures.map(({ name, unit, role }) => ({ name, unit, role, align: "right" as const })),
    ],
    rows: [...models].map((model) => [
      { value: model, text: model },
      ...figures.map(({ of }) => of(model)),
    ]),
    lineCount: Math.max(longest, models.size),
    notes: models.size > 0 ? notes : [],
  };
}
