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

// Any entry passes, since refusing one would drop the whole list and open the gate.
// `checkSettings` names what is wrong with it.
const rules = z.preprocess(
  (written) => [written ?? []].flat(),
  z.array(z.union([rule, z.string().min(1).max(100), z.unknown()])),
);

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
  require_for: rules
    .default([])
    .describe("Tool calls that are held until you have answered a brief: tool, pattern, argument"),
  approvers: z
    .array(z.union([z.string().trim().min(1), z.int()]))
    .max(1000)
    .default([])
    .describe("Who besides the owners may release a held call: user ids, or platform:user id"),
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
