import type { Context } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

export const settings = z.object({
  answer_minutes: z
    .number()
    .positive()
    .max(1440)
    .default(15)
    .describe("How long a question waits for its answer. After that, messages reach the agent."),
  model_seconds: z
    .number()
    .positive()
    .max(600)
    .default(30)
    .describe("How long the model may take to draft an edit, or for one answer or grade."),
  approvers: z
    .array(z.union([z.string(), z.number()]))
    .default([])
    .describe("Who may approve and undo repairs besides the owners: user ids, or platform:id."),
  check_drafts: z
    .boolean()
    .default(true)
    .describe("Run a skill's kept cases on each new draft of it, before the diff is shown."),
  share_exchange: z
    .boolean()
    .default(false)
    .describe("Also show the drafting model the request and the bad reply."),
});

export type Ctx = Context<{
  needs: "send" | "model" | "skills" | "turns";
  settings: z.infer<typeof settings>;
}>;
