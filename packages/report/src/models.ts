// The only part of the report that knows ledgers by name: it has to know what their rows mean.
import {
  Calendar,
  type Cell,
  type Column,
  counted,
  type PooledQuery,
  type PooledReport,
  type Unit,
  type Window,
} from "@hermes/plugin-sdk/ledger";
import type { Answers, Gathering } from "./gather.ts";
import type { OpenLedger } from "./sources.ts";

const USAGE = "usage-ledger";
const ERRORS = "error-ledger";
const SPEED = "stream-speed";
const JOINED = [USAGE, ERRORS, SPEED];
const NEVER = Number.POSITIVE_INFINITY;
const NO_DATA: Cell = { value: null, text: "-" };
const ZERO: Cell = { value: 0, text: "0" };
/** The failed attempts that led up to the first recorded call belong to it. */
const LEAD_SECONDS = 600;
const QUIET_SECONDS = 7 * 86_400;

export interface ModelTable {
  columns: Column[];
  rows: Cell[][];
  notes: string[];
}

interface Figure {
  name: string;
  unit: Unit;
  of(model: string): Cell;
}

/** Usage comes first, because it tells over which span errors can become a rate. */
export function readingOrder(ledgers: readonly OpenLedger[]): OpenLedger[] {
  const rank = ({ name }: OpenLedger): number =>
    JOINED.includes(name) ? JOINED.indexOf(name) : JOINED.length;
  return ledgers.toSorted((a, b) => rank(a) - rank(b));
}

function errorProfiles(ledgers: readonly OpenLedger[]): string[] {
  const errors = ledgers.find(({ name }) => name === ERRORS);
  return (errors?.sources ?? [])
    .filter(({ hasRecorded, ctx }) => hasRecorded && ctx.host.has("api_request_error"))
    .map(({ name }) => name);
}

/** What the join needs from `ledger`. `rated` holds only the rows that the other side can match. */
export function joinQueries(
  { name, data, sources }: OpenLedger,
  window: Window,
  answers: Answers,
  ledgers: readonly OpenLedger[],
): [string, PooledQuery][] {
  const group = name === USAGE ? "comparison" : "models";
  if (!JOINED.includes(name) || !data.groups.includes(group)) return [];
  if (name === SPEED) return [["joined", { window, group }]];
  const recording = errorProfiles(ledgers);
  const firstCalls = answers.get(USAGE)?.get("joined")?.oldest ?? {};
  const startIn = (profile: string): number => {
    if (!recording.includes(profile)) return NEVER;
    if (name === USAGE) return 0;
    return Object.hasOwn(firstCalls, profile) ? Number(firstCalls[profile]) - LEAD_SECONDS : NEVER;
  };
  const notBefore = Object.fromEntries(
    sources.map((source) => [source.name, startIn(source.name)]),
  );
  return [
    ["joined", { window, group }],
    ["rated", { window, group, notBefore }],
  ];
}

function lookUp(report: PooledReport | undefined, column: string, absent = NO_DATA): Figure["of"] {
  const at = report?.columns.findIndex(({ name }) => name === column) ?? -1;
  const cells = new Map(report?.rows.map((row) => [row[0]?.value, row[at]]));
  return (model) => cells.get(model) ?? absent;
}

/** The error rate's column, unless it would mislead, and what a reader must know about it. */
function errorRate(answers: Answers, { ledgers, clock }: Gathering, notes: string[]): Figure[] {
  const [calls, errors] = [USAGE, ERRORS].map((name) => answers.get(name)?.get("rated"));
  const all = answers.get(ERRORS)?.get("joined");
  if (!all || !errors) return [];
  const refuse = (reason: string): Figure[] => {
    notes.push(`No error rate: ${reason}.`);
    return [];
  };
  if (!calls) return refuse(`it needs the successful calls, which ${USAGE} records`);
  const profiles = errorProfiles(ledgers).filter((name) => Object.hasOwn(calls.oldest, name));
  if (profiles.length === 0) return refuse(`${ERRORS} and ${USAGE} do not record side by side`);
  if (errors.warnings.some(({ code }) => code === "history_dropped" || code === "damaged")) {
    return refuse("some errors of this window are gone");
  }
  if (calls.warnings.some(({ code }) => code === "damaged")) {
    return refuse("some calls of this window are gone");
  }
  notes.push("Error rate: failed attempts among all main-loop attempts.");
  if (profiles.length < Object.keys({ ...calls.oldest, ...errors.oldest }).length) {
    notes.push(`It covers only the profiles with both ledgers: ${profiles.join(", ")}.`);
  }
  const sides = ledgers.filter(({ name }) => name === USAGE || name === ERRORS);
  if (sides.some(({ sources }) => sources.some(({ doubt }) => doubt))) {
    notes.push("It may be wrong, because a ledger may have missed events.");
  }
  if (errors.rowCount < all.rowCount) {
    notes.push(
      `It leaves out ${counted(all.rowCount - errors.rowCount, "error")} from when no calls were recorded.`,
    );
  }
  for (const profile of profiles) {
    const firstError = errors.oldest[profile] ?? NEVER;
    const start = Math.max(calls.oldest[profile] ?? NEVER, calls.window.from ?? 0);
    const isQuiet = firstError > Math.min(start + QUIET_SECONDS, calls.window.to ?? NEVER);
    if (start === NEVER || !isQuiet) continue;
    const until =
      firstError === NEVER ? "" : ` before ${new Calendar(clock.timeZone).dateOf(firstError)}`;
    const where = profiles.length > 1 ? ` in ${profile}` : "";
    notes.push(
      `No error is on record${where}${until}; the rate is too low if ${ERRORS} was added late.`,
    );
  }
  const [failedOf, passedOf] = [lookUp(errors, "errors"), lookUp(calls, "main calls")];
  const of = (model: string): Cell => {
    const failed = Number(failedOf(model).value);
    const value = (100 * failed) / (failed + Number(passedOf(model).value));
    if (Number.isNaN(value)) return NO_DATA;
    return { value, text: value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%` };
  };
  return [{ name: "error rate", unit: "percent", of }];
}

/** One line for each model, with the columns that the ledgers at hand allow. */
export function joinModels(answers: Answers, job: Gathering): ModelTable {
  const reports = JOINED.map((name) => answers.get(name)?.get("joined"));
  const [usage, errors, speed] = reports;
  const notes: string[] = [];
  const from = (report: PooledReport | undefined, name: string, absent?: Cell): Figure[] => {
    const column = report?.columns.find((each) => each.name === name);
    return column ? [{ name, unit: column.unit, of: lookUp(report, name, absent) }] : [];
  };
  const figures = [
    ...from(usage, "calls", ZERO),
    ...from(usage, "cost"),
    ...from(errors, "errors", errorProfiles(job.ledgers).length > 0 ? ZERO : NO_DATA),
    ...errorRate(answers, job, notes),
    ...from(speed, "first text"),
    ...from(speed, "chars/s"),
  ];
  if (speed?.rows.length) notes.push("First text and chars/s are medians.");
  // Each ledger lists its weightiest first, so the costliest models lead.
  const models = new Set(
    reports.flatMap((report) => report?.rows.map((row) => String(row[0]?.value)) ?? []),
  );
  return {
    columns: [
      { name: "model", unit: "text", align: "left" },
      ...figures.map(({ name, unit }): Column => ({ name, unit, align: "right" })),
    ],
    rows: [...models].map((model) => [
      { value: model, text: model },
      ...figures.map(({ of }) => of(model)),
    ]),
    notes: models.size > 0 ? notes : [],
  };
}
