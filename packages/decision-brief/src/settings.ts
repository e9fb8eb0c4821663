import * as z from "@hermes/plugin-sdk/zod";

/** The labels that the skill teaches. The user's own take their place before a brief is shown. */
export const ENGLISH_LABELS = {
  decision: "Decision",
  found: "What I found",
  why: "Why it matters",
  recommendation: "Recommendation",
} as const;

const phrase = z
  .string()
  .trim()
  .min(1)
  .max(40)
  .regex(/^[^\n\r]*$/, "write it on one line");

const rule = z.strictObject({
  tool: z.string().min(1).max(100),
  pattern: z.string().max(1000).optional(),
  argument: z.string().max(100).optional(),
  why: z.string().trim().max(200).optional(),
});

const ruleOrTool = z.union([rule, z.string().min(1).max(100)], {
  error: "a rule is a tool's name, or a tool with an optional pattern, argument and why",
});

export const settings = z.object({
  labels: z
    .strictObject({
      decision: phrase.default(ENGLISH_LABELS.decision),
      found: phrase.default(ENGLISH_LABELS.found),
      why: phrase.default(ENGLISH_LABELS.why),
      recommendation: phrase.default(ENGLISH_LABELS.recommendation),
    })
    .prefault({})
    .describe("The four labels of a brief: decision, found, why and recommendation"),
  require_for: z
    .array(ruleOrTool)
    .max(100)
    .default([])
    .describe("Tool calls that are held until you have answered a brief: tool, pattern, argument"),
  yes_choice: phrase.default("Go ahead").describe("The choice that releases a held call"),
  no_choice: phrase.default("Do not run it").describe("The choice that refuses a held call"),
  no_words: z
    .array(phrase)
    .max(100)
    .default([])
    .describe("More words that make an answer a refusal"),
  probe_marker: z
    .boolean()
    .default(false)
    .describe("Tag the first question of each brief, to check that the plugin is at work"),
});

export type Settings = z.output<typeof settings>;
export type Labels = Settings["labels"];
export type Rule = z.output<typeof rule>;
