import type { Context, StateDefinition } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

const name = z.string().trim().min(1).max(200);
const id = z.union([name, z.int()]);

export const settings = z.object({
  // YAML reads a bare `off` as false.
  digest: z
    .union([z.string().trim(), z.boolean()])
    .refine(
      (value) => /^(?:weekly|daily|monthly|off|true|false)$|[@\s]/i.test(String(value)),
      "use weekly, daily, monthly, off or a cron expression",
    )
    .default("weekly")
    .describe("When the digest is sent: weekly, daily, monthly, off, or a cron expression"),
  digest_to: z
    .strictObject({ platform: name, chat_id: id.optional(), thread_id: id.optional() })
    .optional()
    .describe("The chat for the digest, in place of an owner's: platform, chat_id, thread_id"),
});

export type Settings = z.output<typeof settings>;

interface State {
  /** In epoch seconds. The next digest covers the time since. */
  lastDigest?: number | undefined;
}

export const state: StateDefinition<State> = {
  version: 1,
  schema: z.object({ lastDigest: z.number().optional() }),
  initial: () => ({}),
};

export type OverviewContext = Context<{
  needs: "ledgers" | "send";
  settings: Settings;
  state: State;
}>;
