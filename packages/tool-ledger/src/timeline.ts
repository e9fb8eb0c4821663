import type { StepKind, Timeline, TimelineStep, TimelineSummary } from "@hermes/plugin-sdk/ledger";
import type { Row } from "./row.ts";

type Status = TimelineStep["status"];

const STEP_KINDS = new Map<string, StepKind>([
  ["model", "model"],
  ["side", "model"],
  ["tool", "tool"],
  ["subagent", "subagent"],
  ["approval", "approval"],
]);
const STATUSES: readonly Status[] = ["ok", "failed", "blocked", "stopped", "unfinished"];
/** Where steps overlap, the moment belongs to the first of these. */
const CLAIMS = ["approval", "model", "subagent", "tool", "side"];

const startOf = ({ ts, duration_s }: Row): number => ts - (duration_s ?? 0);
const rounded = (seconds: number): number => Math.round(seconds * 1000) / 1000;

/** Sums up a turn in constant memory, from its rows in the order of writing. */
export class TurnTally {
  readonly #summary: TimelineSummary;
  #ended: number;
  #hasEnd = false;

  constructor(first: Row) {
    this.#ended = first.ts;
    this.#summary = {
      id: first.turn,
      started: startOf(first),
      seconds: 0,
      outcome: "unfinished",
      platform: first.platform,
      modelCalls: 0,
      toolCalls: 0,
      failures: 0,
    };
  }

  add(row: Row): void {
    const summary = this.#summary;
    // A title or a review may outlast the turn, but nobody waits for it.
    if (row.kind === "side") return;
    this.#ended = Math.max(this.#ended, row.ts);
    if (row.kind === "end") {
      this.#hasEnd = true;
      summary.outcome =
        row.status === "failed" || row.status === "stopped" ? row.status : "completed";
    } else {
      this.#addStep(row);
    }
  }

  summary(): TimelineSummary {
    return { ...this.#summary, seconds: rounded(this.#ended - this.#summary.started) };
  }

  #addStep(row: Row): void {
    const summary = this.#summary;
    const kind = STEP_KINDS.get(row.kind);
    if (!kind) return;
    if (kind === "model") summary.modelCalls++;
    if (kind === "tool") summary.toolCalls++;
    if (row.status === "failed") {
      summary.failures++;
      summary.firstFailure ??= row.name;
    }
    // Hermes reports no end for a turn that its provider's errors ended.
    if (kind === "model" && !row.agent && !this.#hasEnd) {
      summary.outcome = row.status === "failed" ? "failed" : "unfinished";
    }
    const seconds = rounded((row.duration_s ?? 0) - row.waited_s);
    if (seconds > (summary.slowest?.seconds ?? 0))
      summary.slowest = { kind, name: row.name, seconds };
  }
}

interface Span {
  row: Row;
  from: number;
  to: number;
}

/** Each step's place in the turn. A subagent's last row replaces its first. */
function spansOf(rows: readonly Row[], { started, seconds }: TimelineSummary): Span[] {
  const finished = new Set(
    rows.filter((row) => row.status !== "unfinished").map((row) => row.child),
  );
  return rows
    .filter((row) => STEP_KINDS.has(row.kind))
    .filter((row) => row.status !== "unfinished" || !finished.has(row.child))
    .map((row) => ({
      row,
      from: Math.max(0, startOf(row) - started),
      to: row.status === "unfinished" ? seconds : Math.max(0, row.ts - started),
    }))
    .sort((a, b) => a.from - b.from || b.to - a.to);
}

function stepsOf(spans: readonly Span[]): TimelineStep[] {
  const children = new Set(spans.map(({ row }) => row.child).filter(Boolean));
  // The start of a subagent is missing if the plugin was loaded in the middle of its work.
  const takerOf = ({ row }: Span): string => (children.has(row.agent) ? row.agent : "");
  const takenBy = (agent: string, depth: number): TimelineStep[] =>
    spans
      .filter((span) => takerOf(span) === agent)
      .flatMap(({ row, from, to }) => {
        const step: TimelineStep = {
          kind: STEP_KINDS.get(row.kind) as StepKind,
          name: row.name,
          start: rounded(from),
          seconds: rounded(to - from),
          status: STATUSES.find((status) => status === row.status) ?? "failed",
          detail: row.detail,
          ...(row.kind === "side" && { isSideCall: true }),
          depth,
        };
        return row.child ? [step, ...takenBy(row.child, depth + 1)] : [step];
      });
  return takenBy("", 0);
}

function timeSpent(spans: readonly Span[], seconds: number): Timeline["spent"] {
  const edges = spans
    .filter(({ row }) => !row.agent || row.kind === "approval")
    .flatMap(({ row: { kind }, from, to }) => [
      { kind, at: Math.min(from, seconds), change: 1 },
      { kind, at: Math.min(to, seconds), change: -1 },
    ])
    .sort((a, b) => a.at - b.at);
  const spent = { model: 0, tool: 0, subagent: 0, approval: 0, other: 0 };
  const running = new Map<string, number>();
  let last = 0;
  for (const { kind, at, change } of [...edges, { kind: "", at: seconds, change: 0 }]) {
    const claim = CLAIMS.find((each) => running.get(each)) ?? "";
    const part = STEP_KINDS.get(claim) ?? "other";
    spent[part] = rounded(spent[part] + at - last);
    running.set(kind, (running.get(kind) ?? 0) + change);
    last = at;
  }
  return spent;
}

/** The timeline of one turn's rows, of which there is at least one. */
export function timelineOf(rows: readonly Row[]): Timeline {
  const tally = new TurnTally(rows[0] as Row);
  for (const row of rows) tally.add(row);
  const summary = tally.summary();
  const spans = spansOf(rows, summary);
  return { ...summary, steps: stepsOf(spans), spent: timeSpent(spans, summary.seconds) };
}
