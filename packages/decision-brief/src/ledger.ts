import type { BaseContext } from "@hermes/plugin-sdk";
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
  },
  session: "session",
  groups: { platforms: "platform", outcomes: "outcome" },
  summary: {
    asked: count(),
    answered: count((row) => row.outcome === "answered"),
    unanswered: count((row) => row.outcome !== "answered"),
    "took recommendation": ratio(
      count((row) => row.took_recommendation === true),
      count((row) => row.took_recommendation !== null),
      formats.percent,
    ),
    "median wait": median("wait_s", formats.wait),
  },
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
  { session_id, duration_ms }: { session_id?: string; duration_ms?: number },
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
    });
  }
}
