import { type Context, definePlugin } from "@hermes/plugin-sdk";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expectTypeOf } from "vitest";
import * as z from "zod";

function countWith(ctx: Context<{ needs: "send"; state: { count: number } }>) {
  return ctx.state.update((state) => void state.count++);
}

definePlugin({
  name: "typed",
  description: "Checked by tsc",
  needs: ["send", "model"],
  settings: z.object({ minutes: z.number().default(15) }),
  state: { version: 1, schema: z.object({ count: z.number() }), initial: () => ({ count: 0 }) },
  secrets: { API_KEY: { description: "A key" } },
  hooks: {
    api_request_error: {
      reads: ["model", "error.type", "error.message_chars"],
      async handle(event, ctx) {
        expectTypeOf(event.model).toEqualTypeOf<string | undefined>();
        expectTypeOf(event.error?.message_chars).toEqualTypeOf<number | undefined>();
        expectTypeOf(event).not.toHaveProperty("provider");
        // @ts-expect-error the message was not asked for
        event.error?.message;
        expectTypeOf(ctx.settings.minutes).toEqualTypeOf<number>();
        expectTypeOf(ctx.secrets.API_KEY).toEqualTypeOf<string | undefined>();
        expectTypeOf(ctx).toHaveProperty("model");
        expectTypeOf(ctx).not.toHaveProperty("skills");
        await countWith(ctx);
      },
    },
  },
  decisions: {
    pre_gateway_dispatch: {
      reads: ["event.text", "event.source"],
      decide: ({ event }) => (event?.source?.chat_id ? { action: "skip" } : undefined),
    },
    pre_tool_call: {
      reads: ["args"],
      async decide({ args }) {
        return args ? { action: "modify", args } : undefined;
      },
    },
  },
  commands: { typed: { description: "", run: (args, ctx) => `${args}${ctx.settings.minutes}` } },
});

definePlugin({
  name: "wrong-verdict",
  description: "",
  // @ts-expect-error that verdict belongs to another hook
  decisions: { pre_llm_call: { reads: [], decide: () => ({ action: "skip" }) } },
});

definePlugin({
  name: "watcher-with-verdict",
  description: "",
  // @ts-expect-error a watcher returns nothing
  hooks: { pre_llm_call: { reads: [], handle: () => ({ context: "x" }) } },
});

definePlugin({
  name: "wrong-field",
  description: "",
  // @ts-expect-error there is no such field
  hooks: { pre_llm_call: { reads: ["colour"], handle() {} } },
});

definePlugin({
  name: "misspelt-hook",
  description: "",
  hooks: {
    pre_llm_call: { reads: [], handle() {} },
    // @ts-expect-error there is no such hook, though its neighbour exists
    post_lm_call: { reads: [], handle() {} },
  },
});

definePlugin({
  name: "misspelt-decision",
  description: "",
  decisions: {
    pre_llm_call: { reads: [], decide: () => undefined },
    // @ts-expect-error that hook takes no verdict
    post_llm_call: { reads: [], decide: () => undefined },
  },
});

// @ts-expect-error the key is decisions
definePlugin({ name: "misspelt-key", description: "", decision: {} });

definePlugin({
  name: "actor",
  description: "",
  needs: ["send"],
  settings: z.object({ at: z.string().default("0 8 * * *") }),
  tools: {
    add_up: {
      description: "Adds",
      input: z.object({ a: z.number(), b: z.number().default(1) }),
      run(input, ctx) {
        expectTypeOf(input).toEqualTypeOf<{ a: number; b: number }>();
        expectTypeOf(ctx.signal).toEqualTypeOf<AbortSignal>();
        expectTypeOf(ctx.settings.at).toEqualTypeOf<string>();
      },
    },
    // @ts-expect-error the input has no such member
    shout: { description: "", input: z.object({ text: z.string() }), run: ({ txt }) => txt },
  },
  schedules: {
    digest: {
      cron: (settings) => settings.at,
      run: (ctx) => ctx.outbox.add({ to: { platform: "telegram" }, text: `${ctx.due}` }),
    },
  },
  decisions: {
    transform_tool_result: { reads: ["result"], decide: ({ result }) => result?.trim() },
    llm_execution: { reads: ["model"], decide: () => ({ action: "block", message: "No." }) },
  },
});

const host = createFakeHost({ plugins: [] });
const recorded: Record<string, unknown> = { anything: 1 };
host.emit("post_api_request", recorded);
host.emit("post_api_request", { model: "m", usage: { input_tokens: 1 } });
host.decide("pre_tool_call", { tool_name: "terminal", args: { command: "ls" } });
// @ts-expect-error the field is model
host.emit("post_api_request", { modle: "m", provider: "p" });
// @ts-expect-error the field is input_tokens
host.emit("post_api_request", { usage: { input_token: 1, output_tokens: 1 } });
// @ts-expect-error the field is tool_name
host.decide("pre_tool_call", { tool: "terminal", args: {} });
