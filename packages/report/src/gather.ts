import { errorMessage } from "@hermes/plugin-sdk";
import type { PooledQuery, PooledReport } from "@hermes/plugin-sdk/internal";
import { type Period, withMetrics } from "@hermes/plugin-sdk/ledger";
import { joinModels, joinQueries, type ModelTable, readingOrder } from "./models.ts";
import { PAGE_CUTS } from "./page-limits.ts";
import type { Answers, Failure, KnownLedger, OpenLedger, Source } from "./sources.ts";
import { type Clock, fittingPeriod, type Span } from "./windows.ts";

const MANY_LABELS = 2000;

/** One ledger over one window. */
export interface LedgerView {
  ledger: KnownLedger;
  summary: PooledReport;
  /** Its other groupings. Only the page asks for them. */
  others: PooledReport[];
  /** Missing if there is no previous period, or if rows of it were deleted. */
  previous: PooledReport | undefined;
  periods: PooledReport;
}

export interface Notice extends Failure {
  code: string;
}

/** Everything known about one window. */
export interface Overview {
  span: Span;
  period: Period;
  /** Where a chart of it starts and ends. */
  extent: [number, number];
  ledgers: LedgerView[];
  models: ModelTable;
  warnings: Notice[];
}

export interface Gathering {
  ledgers: readonly OpenLedger[];
  /** Plugins that could not be opened, to name in the warnings. */
  failures?: readonly Failure[];
  spans: readonly Span[];
  clock: Clock;
  withAllGroups?: boolean;
  /** Keeps only the lines that a page can show, and one for all the others. */
  isForPage?: boolean;
  onProgress?(ledger: string, fraction: number): void;
}

interface Job extends Gathering {
  ledgers: readonly KnownLedger[];
}

function periodsFor({ window, period }: Span, now: number): Period[] {
  if (period) return [period];
  // How far back an open window reaches is known only after the pass.
  if (window.from === undefined) return ["days", "months"];
  return [fittingPeriod(window.from, Math.min(window.to ?? now, now))];
}

function queriesFor({ data }: KnownLedger, span: Span, job: Job): [string, PooledQuery][] {
  const { window, previous } = span;
  // Which profiles a report covers is its reader's choice, not a ledger's.
  const isOther = (word: string): boolean =>
    word !== data.groups[0] && data.dimensions[word] !== "profile";
  const others = job.withAllGroups ? data.listedGroups.filter(isOther) : [];
  // The ledger's own table will do, unless it lacks a metric that the report shows.
  const isEnough = data.metrics.every(
    ({ key, isColumn }) => isColumn || data.headline?.includes(key) === false,
  );
  const metrics = isEnough ? undefined : data.metrics.map(({ key }) => key);
  const cuts = job.isForPage ? PAGE_CUTS : undefined;
  const queries: [string, PooledQuery][] = [["summary", { window, metrics, cuts }]];
  if (previous) queries.push(["previous", { window: previous, metrics, cuts }]);
  for (const group of others) queries.push([`by ${group}`, { window, group, metrics, cuts }]);
  for (const group of periodsFor(span, job.clock.now)) {
    queries.push([`by ${group}`, { window, group, metrics }]);
  }
  return queries;
}

function overviewOf(span: Span, answers: Answers, job: Job, failures: Failure[]): Overview {
  const { now } = job.clock;
  const starts = [...answers.values()].flatMap((each) =>
    Object.values(each.get("summary")?.oldest ?? {}),
  );
  const from = span.window.from ?? Math.min(now, ...starts);
  const to = Math.min(span.window.to ?? now, now);
  const choices = periodsFor(span, now);
  const period = choices.find((each) => each === fittingPeriod(from, to)) ?? (choices[0] as Period);
  const warnings: Notice[] = failures.map((failure) => ({ ...failure, code: "left_out" }));
  const ledgers = job.ledgers.flatMap((ledger): LedgerView[] => {
    const reports = answers.get(ledger.name);
    const [summary, periods] = [reports?.get("summary"), reports?.get(`by ${period}`)];
    if (!reports || !summary || !periods) return [];
    warnings.push(...summary.warnings.map((warning) => ({ ledger: ledger.name, ...warning })));
    for (const { doubt } of ledger.sources) {
      if (doubt) warnings.push({ ledger: ledger.name, code: "missed_events", message: doubt });
    }
    let previous = reports.get("previous");
    if (previous?.warnings.some(({ code }) => code === "history_dropped")) {
      previous = undefined;
      const message = "Not compared: the previous period reaches past what was kept.";
      warnings.push({ ledger: ledger.name, code: "not_compared", message });
    }
    const others = ledger.data.listedGroups.flatMap((word) => reports.get(`by ${word}`) ?? []);
    return [{ ledger, summary, others, previous, periods }];
  });
  const models = joinModels(answers, job.ledgers, job.clock.timeZone);
  return { span, period, extent: [from, to], ledgers, models, warnings };
}

interface Part {
  span: Span;
  answers: Answers;
}

/** Adds one ledger's answers for `parts`, in one pass. Returns the length of its longest table. */
async function read(
  ledger: KnownLedger,
  parts: readonly Part[],
  job: Job,
  onProgress: (fraction: number) => void,
): Promise<number> {
  const { name, data, sources } = ledger;
  const asked = parts.flatMap(({ span, answers }) =>
    [
      ...queriesFor(ledger, span, job),
      ...joinQueries(
        ledger,
        { window: span.window, cuts: job.isForPage ? [MANY_LABELS] : undefined },
        answers,
        job.ledgers,
      ),
    ].map(([key, query]) => ({
      answers,
      key,
      query: { ...query, total: true, bare: key !== "summary" },
    })),
  );
  const queries = asked.map(({ query }) => query);
  const reports = await data.queryPooled(sources, queries, { onProgress });
  for (const [index, { answers, key }] of asked.entries()) {
    answers.set(name, (answers.get(name) ?? new Map()).set(key, reports[index]));
  }
  return Math.max(...reports.map(({ rows, lineCount = rows.length }) => lineCount));
}

/**
 * A pass holds running figures for every label of every table. So the widest window goes first,
 * and if that shows many labels, the others get a pass each instead of sharing one.
 */
async function readAll(
  ledger: KnownLedger,
  parts: readonly Part[],
  job: Job,
  onProgress: (fraction: number) => void,
): Promise<void> {
  const rest = parts.toSorted((a, b) => (a.span.window.from ?? 0) - (b.span.window.from ?? 0));
  for (let size = 1; rest.length > 0; ) {
    const done = parts.length - rest.length;
    const batch = rest.splice(0, size);
    const lines = await read(ledger, batch, job, (fraction) =>
      onProgress((done + fraction * batch.length) / parts.length),
    );
    if (done === 0 && lines <= MANY_LABELS) size = rest.length;
  }
}

/** Gives an overview for each span. */
export async function gather(given: Gathering): Promise<Overview[]> {
  const failures = [...(given.failures ?? [])];
  const leaveOut = (ledger: string, error: unknown): void =>
    void failures.push({ ledger, message: `Left out: ${errorMessage(error)}` });
  const known: KnownLedger[] = [];
  for (const ledger of given.ledgers) {
    try {
      const { ctx } = ledger.sources[0] as Source;
      known.push({ ...ledger, data: await withMetrics(ledger.data, ctx) });
    } catch (error) {
      leaveOut(ledger.name, error);
    }
  }
  const job = { ...given, ledgers: readingOrder(known) };
  const parts = job.spans.map((span): Part => ({ span, answers: new Map() }));
  for (const [position, ledger] of job.ledgers.entries()) {
    const { name } = ledger;
    try {
      await readAll(ledger, parts, job, (fraction) =>
        job.onProgress?.(name, (position + fraction) / job.ledgers.length),
      );
    } catch (error) {
      for (const { answers } of parts) answers.delete(name);
      leaveOut(name, error);
    }
  }
  return parts.map(({ span, answers }) => overviewOf(span, answers, job, failures));
}
