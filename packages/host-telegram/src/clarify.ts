import { randomUUID } from "node:crypto";
import { describeIssues, fencedBlocks, inlineText, isRecord } from "@hermes/plugin-sdk";
import type { ToolDescription, Turn, TurnOptions } from "@hermes/plugin-sdk/host";
import * as z from "zod";
import type { Answer, Question } from "./questions.ts";

export type Ask = (question: Question) => Promise<Answer>;

const LONGEST_TEXT = 8000;
const RECOMMENDED = / ?\(Recommended\)$/i;

const words = z.string().trim().min(1).max(LONGEST_TEXT);
const item = z.object({
  question: words,
  choices: z.array(words).max(4).nullish(),
  multi_select: z.boolean().nullish(),
});
const shape = z.object({ questions: z.array(item).min(1).max(5) });

export const CLARIFY: ToolDescription = {
  name: "clarify",
  description:
    "Ask the user up to five independent questions and wait for the answers. Choices become buttons: give up to four, the one you recommend first, and do not repeat them in the question. Leave choices out for an open question. An answer that did not come is not a yes.",
  parameters: {
    type: "object",
    properties: {
      questions: {
        type: "array",
        minItems: 1,
        maxItems: 5,
        items: {
          type: "object",
          properties: {
            question: { type: "string" },
            choices: { type: "array", items: { type: "string" }, maxItems: 4 },
            multi_select: { type: "boolean" },
          },
          required: ["question"],
        },
      },
    },
    required: ["questions"],
  },
};

const NOTICES = {
  timed_out: "The user did not answer in time. That is not approval.",
  cancelled: "The turn was stopped before the user answered.",
  undelivered: "The question could not be sent.",
};

/** Takes the older shapes too: one question at the top level, and bare strings as questions. */
function normalise(args: unknown): unknown {
  const given = isRecord(args) && args.questions !== undefined ? args.questions : [args];
  if (!Array.isArray(given)) return args;
  return { questions: given.map((each) => (typeof each === "string" ? { question: each } : each)) };
}

function present(question: string, choices: string[], multiple: boolean): Question {
  const labels = choices.map((choice, index) =>
    index === 0 && choices.length > 1 && !RECOMMENDED.test(choice)
      ? `${choice} (Recommended)`
      : choice,
  );
  // A button shows only the start of a long choice.
  const list = labels.map((label, index) => `${index + 1}. ${label}`).join("\n");
  return { text: `${question}\n\n${list}`, labels, multiple, typed: true };
}

/** Runs a `clarify` call. Arguments and result have Hermes' shapes. */
export async function clarify(
  args: unknown,
  turn: Turn,
  ask: Ask,
): Promise<Record<string, unknown>> {
  const parsed = shape.safeParse(normalise(args));
  if (!parsed.success) {
    const fault = describeIssues(parsed.error);
    return { error: `${fault}. Pass questions: [{ question, choices?, multi_select? }].` };
  }
  const { questions } = parsed.data;
  const prompt = questions.map(({ question }) => question).join("\n");
  const request = { request_id: randomUUID(), kind: "clarify", prompt };
  turn.emit("on_human_input_request", request);
  let missing: keyof typeof NOTICES | undefined;
  const responses = [];
  for (const { question, choices, multi_select } of questions) {
    const offered = choices ?? [];
    const multiple = !!multi_select && offered.length > 0;
    const given: Answer = missing ? { missing } : await ask(present(question, offered, multiple));
    let said: (string | undefined)[] | undefined;
    if ("missing" in given) missing = given.missing;
    else if ("words" in given) said = [given.words];
    else said = given.picked.map((index) => offered[index]?.replace(RECOMMENDED, ""));
    responses.push({
      question,
      choices_offered: offered.length > 0 ? offered : null,
      status: said ? "answered" : "unanswered",
      user_response: (multiple ? said : said?.[0]) ?? null,
    });
  }
  const outcome = missing ?? "submitted";
  turn.emit("on_human_input_resolved", { ...request, outcome });
  return { responses, outcome, ...(missing && { notice: NOTICES[missing] }) };
}

/** Puts a plugin's request for approval to the user. Only the button is a yes. */
export function approveWith(ask: Ask): NonNullable<TurnOptions["approve"]> {
  return async ({ tool, args, message }) => {
    const call = fencedBlocks(JSON.stringify(args, null, 2), { language: "json" });
    const text = [message, `Run ${inlineText(tool)} with these arguments?`, ...call].join("\n\n");
    const given = await ask({ text, labels: ["Allow once", "Deny"], typed: false });
    if ("missing" in given) return given.missing === "timed_out" ? "timeout" : "cancelled";
    return "picked" in given && given.picked[0] === 0 ? "once" : "deny";
  };
}
