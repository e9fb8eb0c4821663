import { isRecord } from "@hermes/plugin-sdk";

type Outcome = "answered" | "skipped" | "timed_out" | "cancelled" | "undelivered";

/** What became of one question. */
export interface Answer {
  outcome: Outcome;
  choices: string[];
  /** What the user picked or typed. Empty unless answered. */
  given: string[];
}

const LONGEST_RESULT = 1_000_000;
const MOST_QUESTIONS = 20;

// A Hermes without a status for each response puts these notices in the place of the answer.
const NOTICES: readonly [RegExp, Outcome][] = [
  [/^(?:\[user did not respond|The user did not provide a response)/, "timed_out"],
  [/^\[(?:clarify prompt could not be delivered|oneshot mode:)/, "undelivered"],
  [/^The user cancelled\. Use your best/, "cancelled"],
];

export function parseResult(result: string | undefined): Record<string, unknown> | undefined {
  if (result === undefined || result.length > LONGEST_RESULT) return undefined;
  try {
    const parsed: unknown = JSON.parse(result);
    return isRecord(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

function texts(value: unknown): string[] {
  return [value]
    .flat()
    .filter((item) => typeof item === "string")
    .map((item) => item.replace(/\(recommended\)\s*$/i, "").trim())
    .filter((item) => item !== "");
}

function whyUnanswered(form: Record<string, unknown>): Outcome {
  if (form.outcome === "cancelled" || form.outcome === "undelivered") return form.outcome;
  return form.outcome === "timed_out" || form.timed_out === true ? "timed_out" : "skipped";
}

function outcomeOf(status: unknown, given: string[], form: Record<string, unknown>): Outcome {
  if (status === "skipped") return status;
  const [first] = given;
  if (first === undefined) return whyUnanswered(form);
  if (status !== undefined) return status === "answered" ? status : whyUnanswered(form);
  return NOTICES.find(([notice]) => notice.test(first))?.[1] ?? "answered";
}

/** The questions in `clarify`'s arguments, in any of its shapes. */
export function questionsIn(args: Record<string, unknown> | undefined): unknown[] {
  if (Array.isArray(args?.questions)) return args.questions;
  return args?.question === undefined ? [] : [args];
}

/** Reads the end of a `clarify` call. One that failed before anything was asked gives nothing. */
export function readAnswers(call: {
  args?: Record<string, unknown> | undefined;
  result?: string | undefined;
  status?: string | undefined;
}): Answer[] {
  if (call.status === "cancelled" || call.status === "timeout") {
    const outcome = call.status === "timeout" ? "timed_out" : "cancelled";
    return questionsIn(call.args)
      .slice(0, MOST_QUESTIONS)
      .map((item) => ({ outcome, choices: isRecord(item) ? texts(item.choices) : [], given: [] }));
  }
  const form = parseResult(call.result);
  if (!form || form.error || call.status === "blocked") return [];
  const flat = "user_response" in form ? [form] : [];
  const responses: unknown[] = Array.isArray(form.responses) ? form.responses : flat;
  return responses.slice(0, MOST_QUESTIONS).map((item) => {
    const response = isRecord(item) ? item : {};
    const given = texts(response.user_response);
    const outcome = outcomeOf(response.status, given, form);
    const choices = texts(response.choices_offered);
    return { outcome, choices, given: outcome === "answered" ? given : [] };
  });
}

/** Hermes marks the first of two or more choices as recommended. `null` where none was marked. */
export function tookRecommendation({ outcome, choices, given }: Answer): boolean | null {
  const [first, second] = choices;
  if (outcome !== "answered" || first === undefined || second === undefined) return null;
  return given.includes(first);
}
