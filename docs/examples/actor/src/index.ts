import { definePlugin } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

export default definePlugin({
  name: "actor",
  description: "Adds numbers, sends a digest, hides vault codes and limits a turn's model calls",
  needs: ["send"],
  settings: z.object({
    digest_at: z.string().default("0 8 * * *").describe("When the digest is sent, or off"),
    most_calls: z.number().int().default(0).describe("Model calls allowed in a turn; 0 for any"),
  }),

  tools: {
    add_up: {
      description: "Adds two numbers",
      input: z.object({ a: z.number(), b: z.number() }),
      run: ({ a, b }) => `${a + b}`,
    },
  },

  schedules: {
    digest: {
      description: "Sends the owner a digest",
      cron: (settings) => settings.digest_at,
      async run(ctx) {
        const [to] = await ctx.owners.chats();
        if (to) await ctx.outbox.add({ to, text: "Your digest: all is well." });
      },
    },
  },

  decisions: {
    transform_tool_result: {
      reads: ["result"],
      // With a gate, a result that could not be checked never reaches the model.
      gate: { message: "This result was withheld, because it could not be checked for secrets." },
      decide: ({ result }) => result?.replace(/vault-\d+/g, "[hidden]"),
    },
    llm_execution: {
      reads: ["api_call_count"],
      // While this setting is 0, the host does not ask.
      onlyWith: "most_calls",
      decide: ({ api_call_count = 0 }, { settings }) =>
        api_call_count > settings.most_calls
          ? { action: "block", message: "This turn has used up its model calls." }
          : undefined,
    },
  },
});
