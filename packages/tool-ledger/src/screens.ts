import { cutText } from "@hermes/plugin-sdk";
import {
  counted,
  formats,
  type Screen,
  type Timeline,
  type TimelineList,
  type TimelineQuery,
  type TimelineStep,
  type TimelineSummary,
  type Warning,
} from "@hermes/plugin-sdk/ledger";

export const SHORT_ID = 7;
const MOST_PHONE_STEPS = 16;
const PARTS = {
  tool: "tools",
  model: "model",
  subagent: "subagents",
  approval: "waiting for approval",
  other: "other",
} as const;
const ENDINGS = {
  completed: "took",
  failed: "failed after",
  stopped: "was stopped after",
  unfinished: "has no end yet, after",
} as const;

const time = (seconds: number): string => formats.wait.text(seconds, 0);
const shortId = ({ id }: TimelineSummary): string => id.slice(0, SHORT_ID);
const messagesOf = (warnings: readonly Warning[]): string[] =>
  warnings.map(({ message }) => message);

function whereTimeWent({ spent, seconds }: Timeline): string | undefined {
  const parts = Object.entries(PARTS)
    .map(([kind, label]) => ({ label, part: spent[kind as keyof typeof PARTS] }))
    .filter(({ part }) => part >= 0.05)
    .sort((a, b) => b.part - a.part)
    .map(({ label, part }, index) => {
      const share = index === 0 ? ` (${Math.round((100 * part) / seconds)}%)` : "";
      return `${label} ${time(part)}${share}`;
    });
  return parts.length > 0 ? `Time: ${parts.join(", ")}.` : undefined;
}

/** A step's name, which may be shortened, and what follows it, which may not. */
function describeStep(step: TimelineStep): [string, string] {
  const { kind, name, status, detail, depth, isSideCall } = step;
  const indent = "  ".repeat(depth);
  if (kind === "approval") return [`${indent}approval`, `: ${detail}`];
  const label = kind === "tool" ? name : `${isSideCall ? "side call" : kind} ${name}`.trim();
  return [indent + label, status === "ok" ? "" : `: ${status.toUpperCase()}`];
}

/** What went wrong, then what took longest, in their own order. */
function notableSteps(steps: readonly TimelineStep[], most: number): TimelineStep[] {
  const isOff = ({ status }: TimelineStep): number => Number(status !== "ok");
  const offFirst = steps.filter(isOff).slice(0, most / 2);
  const longest = steps.toSorted((a, b) => b.seconds - a.seconds);
  const kept = new Set([...new Set([...offFirst, ...longest])].slice(0, most));
  return steps.filter((step) => kept.has(step));
}

function causes(steps: readonly TimelineStep[]): string | undefined {
  const failed = steps.filter(({ status, detail }) => status === "failed" && detail);
  const named = new Set(failed.map(({ name, detail }) => `${cutText(name, 40, "…")}: ${detail}`));
  return named.size > 0 ? `Causes: ${[...named].slice(0, 3).join("; ")}.` : undefined;
}

export function timelineScreen(
  turn: Timeline,
  { now, isShort, warnings }: { now: number; isShort: boolean; warnings: readonly Warning[] },
): Screen {
  const cost = typeof turn.cost?.value === "number" ? ` and cost ${turn.cost.text}` : "";
  const failures = turn.failures > 0 ? `, with ${counted(turn.failures, "failure")}` : "";
  const when = formats.age.text(turn.started, now);
  const shown = isShort ? notableSteps(turn.steps, MOST_PHONE_STEPS) : turn.steps;
  const hidden = turn.steps.length - shown.length;
  return {
    title: `Turn ${shortId(turn)}, ${when}, ${ENDINGS[turn.outcome]} ${time(turn.seconds)}${cost}${failures}.`,
    columns: [{ name: "at" }, { name: "took" }, { name: "step", align: "left" }],
    rows: shown.map((step) => [time(step.start), time(step.seconds), describeStep(step)]),
    notes: [
      whereTimeWent(turn),
      causes(turn.steps),
      hidden > 0 && `/turn ${shortId(turn)} wide also shows ${counted(hidden, "other step")}.`,
      ...messagesOf(warnings),
    ],
  };
}

const TITLES = { recent: "Turns", slow: "Slowest turns", failed: "Turns with a failure" };

export function listScreen(
  { turns, total, isOwnOnly, warnings }: TimelineList,
  { view = "recent", window }: TimelineQuery,
  { now, isShort }: { now: number; isShort: boolean },
): Screen {
  const subject = `${TITLES[view]}${isOwnOnly ? " (yours only)" : ""}, ${window?.label}`;
  const [first] = turns;
  if (!first) return { title: `${subject}: none recorded.`, notes: messagesOf(warnings) };
  const hasCost = !isShort && turns.some(({ cost }) => cost);
  const culprit = (turn: TimelineSummary): string | undefined => {
    if (view === "failed") return turn.firstFailure;
    return turn.slowest?.kind === "tool" ? turn.slowest.name : turn.slowest?.kind;
  };
  return {
    title: total > turns.length ? `${subject}, ${turns.length} of ${total}:` : `${subject}:`,
    columns: [
      { name: "turn", align: "left" },
      { name: "ago" },
      { name: "took" },
      ...(hasCost ? [{ name: "cost" }] : []),
      ...(isShort ? [] : [{ name: "failures" }, { name: "outcome" }, { name: "platform" }]),
      { name: view === "failed" ? "failed" : "slowest step", align: "left" },
    ],
    rows: turns.map((turn) => [
      shortId(turn),
      formats.age.text(turn.started, now).replace(" ago", ""),
      time(turn.seconds),
      ...(hasCost ? [turn.cost?.text ?? "-"] : []),
      ...(isShort ? [] : [String(turn.failures), turn.outcome, turn.platform]),
      [culprit(turn) ?? "-", ""],
    ]),
    notes: [`/turn ${shortId(first)} opens the first.`, ...messagesOf(warnings)],
  };
}
