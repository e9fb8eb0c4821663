import type { BaseContext, EventWith } from "@hermes/plugin-sdk";
import { count, createLedger, field, formats, median, ratio } from "@hermes/plugin-sdk/ledger";
import { type Answer, tookRecommendation } from "./answers.ts";

export const ledger = createLedger({
  command: "decisions",
  file: "decisions.jsonl",
  title: "Decisions",
  noun: "question",
  hooks: ["post_tool_call"],
  row: {
    session: field.hash(),
    platform: field.label(40, "unknown"),
    outcome: field.label(20, "unknown"),
    choices: field.count(),
    took_recommendation: field.optionalFlag(),
    wait_s: field.optionalSeconds(),
    call: field.id(),
  },
  session: "session",
  groups: { platforms: "platform", outcomes: "outcome" },
  metrics: {
    asked: { of: count(), meaning: "Questions asked" },
    answered: { of: count((row) => row.outcome === "answered"), meaning: "Questions answered" },
    unanswered: { of: count((row) => row.outcome !== "answered"), meaning: "Questions left open" },
    took_recommendation: {
      of: ratio(
        count((row) => row.took_recommendation === true),
        count((row) => row.took_recommendation !== null),
        formats.percent,
      ),
      meaning: "Choices that followed the recommendation",
    },
    median_wait: { of: median("wait_s", formats.wait), meaning: "How long an answer took" },
  },
  headline: ["asked", "median_wait"],
  footer:
    "The recommendation is the first of two or more choices. Unanswered means skipped, timed out, cancelled or undelivered.",
  recent: {
    platform: "platform",
    outcome: "outcome",
    choices: "choices",
    "took recommendation": (row) => row.took_recommendation,
    wait: { value: "wait_s", format: formats.wait },
  },
});

export async function recordAnswers(
  ctx: BaseContext,
  {
    session_id,
    turn_id,
    tool_call_id,
    duration_ms,
  }: EventWith<"post_tool_call", "session_id" | "turn_id" | "tool_call_id" | "duration_ms">,
  answers: readonly Answer[],
): Promise<void> {
  // Hermes times the whole call, so its wait counts once, and not if a time-out is part of it.
  const isTimed =
    duration_ms !== undefined && answers.every(({ outcome }) => outcome === "answered");
  for (const [index, answer] of answers.entries()) {
    await ledger.append(ctx, {
      session: session_id,
      platform: ctx.origin.platform,
      outcome: answer.outcome,
      choices: answer.choices.length,
      took_recommendation: tookRecommendation(answer),
      wait_s: isTimed && index === 0 ? duration_ms / 1000 : null,
      call: [tool_call_id, turn_id, duration_ms, index],
    });
  }
}
