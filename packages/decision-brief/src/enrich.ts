import { isRecord } from "@hermes/plugin-sdk";
import type { Fact } from "./evidence.ts";
import type { GatedCall } from "./rules.ts";
import { ENGLISH_LABELS, type Labels, type Settings } from "./settings.ts";

const PROBE_MARKER = "[decision-brief probe]";
const ALREADY_DETAILED = 240;
const LONGEST_BRIEF = 780;
// Telegram takes 4,096 characters, which the choices share.
const LONGEST_WITH_HELD_CALLS = 3000;

// With labels in another language, signs stand in for the English words.
const WORDS = {
  request: "You asked",
  read: "I read",
  search: "I searched for",
  held: "Waiting to run",
};
const SIGNS = { request: "💬", read: "📄", search: "🔎", held: "⏸" };

const PARTS = Object.keys(ENGLISH_LABELS) as (keyof Labels)[];
const ENGLISH_LABEL = new RegExp(
  `(^[\\s>*_#-]{0,8}|[.?!] )(${Object.values(ENGLISH_LABELS).join("|")})(?=[*_]{0,2}:)`,
  "gim",
);

export interface Known {
  request: Fact | undefined;
  lookups: readonly Fact[];
  held: readonly GatedCall[];
}

const NOTHING: Known = { request: undefined, lookups: [], held: [] };

const leadsFor = (labels: Labels): typeof WORDS =>
  labels.found === ENGLISH_LABELS.found ? WORDS : SIGNS;

function hasLabel(question: string, label: string): boolean {
  const plain = question
    .replace(/[*_]/g, "")
    .replace(/ ?[:：]/g, ":")
    .toLowerCase();
  return plain.includes(`${label.toLowerCase()}:`);
}

function explainsItself(question: string, labels: Labels): boolean {
  return (
    [...Object.values(labels), ...Object.values(ENGLISH_LABELS)].some((label) =>
      hasLabel(question, label),
    ) ||
    Array.from(question).length >= ALREADY_DETAILED ||
    (question.includes("\n") && /because|why|trade|impact|matters/i.test(question))
  );
}

function translateLabels(question: string, labels: Labels): string {
  return question.replace(ENGLISH_LABEL, (whole, before: string, label: string) => {
    const part = PARTS.find((each) => ENGLISH_LABELS[each].toLowerCase() === label.toLowerCase());
    return part && labels[part] !== ENGLISH_LABELS[part] ? before + labels[part] : whole;
  });
}

/** A bare question under its label, with as many facts as fit. */
function frame(question: string, { request, lookups }: Known, labels: Labels): string {
  const heading = `${labels.decision}: ${question.trim()}`;
  const facts = [...(request ? [request] : []), ...lookups].map(
    ({ kind, text }) => `${leadsFor(labels)[kind]} ${text}`,
  );
  for (; facts.length > 0; facts.pop()) {
    const brief = `${heading}\n${labels.found}: ${facts.join(" · ")}`;
    if (brief.length <= LONGEST_BRIEF) return brief;
  }
  return heading;
}

/** The user sees what an answer would release, whatever the model says about it. */
function withHeldCalls(question: string, held: Known["held"], labels: Labels): string {
  const reasons = hasLabel(question, labels.why) ? [] : held.flatMap(({ why }) => why ?? []);
  const brief = [
    question,
    ...[...new Set(reasons)].map((why) => `${labels.why}: ${why}`),
    ...held.map(({ summary }) => `${leadsFor(labels).held} ${summary}`),
  ].join("\n");
  return brief.length <= LONGEST_WITH_HELD_CALLS ? brief : question;
}

function enrichText(
  question: unknown,
  isFirst: boolean,
  known: Known,
  settings: Settings,
): unknown {
  if (typeof question !== "string" || question.trim() === "") return question;
  const { labels, probe_marker } = settings;
  const brief = explainsItself(question, labels)
    ? translateLabels(question, labels)
    : frame(question, isFirst ? known : NOTHING, labels);
  if (!isFirst) return brief;
  const full = withHeldCalls(brief, known.held, labels);
  return probe_marker && !full.includes(PROBE_MARKER) ? `${PROBE_MARKER} ${full}` : full;
}

/** The top-level arguments of a `clarify` call to replace, if any. Only question texts change. */
export function enrich(
  args: Record<string, unknown>,
  known: Known,
  settings: Settings,
): Record<string, unknown> | undefined {
  const { questions } = args;
  if (!Array.isArray(questions)) {
    const question = enrichText(args.question, true, known, settings);
    return Object.is(question, args.question) ? undefined : { question };
  }
  const enriched = questions.map((item: unknown, index) => {
    // Current Hermes refuses a bare string, and every version takes the object.
    const entry = typeof item === "string" && item.trim() !== "" ? { question: item } : item;
    if (!isRecord(entry)) return item;
    const question = enrichText(entry.question, index === 0, known, settings);
    return Object.is(question, entry.question) ? entry : { ...entry, question };
  });
  return enriched.every((item, index) => Object.is(item, questions[index]))
    ? undefined
    : { questions: enriched };
}
