// The rules that decide what an overview leads with. They go by declared roles and dimensions.
import { errorMessage } from "@hermes/plugin-sdk";
import type { Cell, DescribedLedger, Metric, Role } from "@hermes/plugin-sdk/ledger";
import type { Span } from "@hermes/report";
import { type OpenLedger, type Pair, type Subject, subjectOf } from "./compare.ts";

const COST = { times: 2, dollars: 1 };
const FAILURES = { times: 2, least: 5, share: 0.2 };
const ERRORS = { times: 3, least: 10 };
const FIRST_TEXT = { times: 2, seconds: 1, rows: 20 };
/** Whose cost is looked at, the most telling first. */
const SPENDERS = ["job", "user", "model"];

type Rule = (subject: Subject) => Promise<string[]>;

const amountOf = (cell: Cell | undefined): number => Number(cell?.value ?? 0);
const withRole = ({ metrics }: DescribedLedger, role: Role): Metric | undefined =>
  metrics.find((metric) => metric.role === role);
/** A label in brackets stands for rows that have none, as `(no job)` does. */
const isNamed = ({ name }: Pair): boolean => name !== "unknown" && !/^\(.*\)$/.test(name);
const byFirstFigure = (a: Pair, b: Pair): number => amountOf(b.now[0]) - amountOf(a.now[0]);

function hasGrown({ now: [now], before: [before] = [] }: Pair): boolean {
  // A lower bound before says nothing about a whole figure now.
  if (before?.partial && !now?.partial) return false;
  if (before && before.value === null) return false;
  const [cost, earlier] = [amountOf(now), amountOf(before)];
  return cost >= COST.times * earlier && cost - earlier >= COST.dollars;
}

function costSentence(subject: string, { now: [now], before: [before] = [] }: Pair): string {
  const times = amountOf(now) / amountOf(before);
  const growth = Number.isFinite(times)
    ? `${times < 10 ? times.toFixed(1) : Math.round(times)}× the ${before?.text} before`
    : "up from nothing";
  return `${subject} ${now?.text}, ${growth}.`;
}

/** One rise shows under its job, its user and its model alike, so only the first kind is named. */
const costRose: Rule = async ({ data, compare }) => {
  const cost = withRole(data, "cost");
  if (!cost) return [];
  const words = SPENDERS.flatMap(
    (dimension) => data.groups.find((word) => data.dimensions[word] === dimension) ?? [],
  );
  const tables = await compare(words.length > 0 ? words : data.groups.slice(0, 1), [cost]);
  const [first] = tables;
  if (!first?.wasRecording) return [];
  for (const [index, word] of words.entries()) {
    const dimension = data.dimensions[word];
    // Moving to another model raises its cost, and nobody's bill.
    if (dimension === "model" && !hasGrown(first.total)) continue;
    const grown = tables[index]?.groups.filter(isNamed).filter(hasGrown) ?? [];
    if (grown.length === 0) continue;
    return grown
      .sort(byFirstFigure)
      .map((pair) => costSentence(`The ${dimension} "${pair.name}" cost`, pair));
  }
  return hasGrown(first.total) ? [costSentence(`${data.title} came to`, first.total)] : [];
};

const failureShare = (cells: Cell[] = []): number => amountOf(cells[0]) / amountOf(cells[1]) || 0;

const beganToFail: Rule = async ({ data, compare }) => {
  const failed = data.metrics.find(({ failuresOf }) => failuresOf);
  const attempts = data.metrics.find(({ key }) => key === failed?.failuresOf);
  if (!failed || !attempts) return [];
  const [table] = await compare(data.groups.slice(0, 1), [failed, attempts]);
  return (table?.groups ?? [])
    .filter(({ now }) => amountOf(now[0]) >= FAILURES.least && failureShare(now) >= FAILURES.share)
    .filter(({ now, before }) => failureShare(now) >= FAILURES.times * failureShare(before))
    .sort(byFirstFigure)
    .map(({ name, now, before }) => {
      const earlier = before ? `, against ${before[0]?.text} of ${before[1]?.text} before` : "";
      return `${name} failed ${now[0]?.text} of ${now[1]?.text} ${attempts.heading}${earlier}.`;
    });
};

const errorsRose: Rule = async ({ data, compare }) => {
  const errors = withRole(data, "errors");
  if (!errors) return [];
  const [table] = await compare(data.groups.slice(0, 1), [errors]);
  return (table?.groups ?? [])
    .filter(
      ({ now, before }) =>
        amountOf(now[0]) >= Math.max(ERRORS.least, ERRORS.times * amountOf(before?.[0])),
    )
    .sort(byFirstFigure)
    .map(
      ({ name, now, before }) =>
        `${name} had ${now[0]?.text} ${errors.heading}, against ${before?.[0]?.text ?? "none"} before.`,
    );
};

const repliesSlowed: Rule = async ({ data, compare }) => {
  const firstText = withRole(data, "first_text");
  if (!firstText) return [];
  const [table] = await compare(data.groups.slice(0, 1), [firstText]);
  const [now, before] = [table?.total.now[0], table?.total.before?.[0]];
  if (!before?.value || table?.rowCounts.some((rows) => rows < FIRST_TEXT.rows)) return [];
  const [wait, earlier] = [amountOf(now), amountOf(before)];
  if (wait < FIRST_TEXT.times * earlier || wait - earlier < FIRST_TEXT.seconds) return [];
  return [`Replies took ${now?.text} to begin, against ${before.text} before.`];
};

const RULES = [costRose, beganToFail, errorsRose, repliesSlowed];

/** Sentences on what changed enough to matter: costs, then failures, errors and speed. */
export async function findAttention(
  ledgers: readonly OpenLedger[],
  { window, previous }: Span,
): Promise<{ findings: string[]; problems: string[] }> {
  const findings: string[] = [];
  const problems = new Set<string>();
  if (!previous) return { findings, problems: [] };
  for (const rule of RULES) {
    for (const ledger of ledgers) {
      try {
        findings.push(...(await rule(subjectOf(ledger, window, previous))));
      } catch (error) {
        problems.add(`${ledger.name}: Not checked for changes: ${errorMessage(error)}`);
      }
    }
  }
  return { findings, problems: [...problems] };
}
