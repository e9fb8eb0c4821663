import { definePlugin, inlineText } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

export default definePlugin({
  name: "my-plugin",
  description: "Counts tool calls, and blocks the tools that you list",
  privacy: { stores: ["The number of tool calls, in plugin-state.json."] },
  settings: z.object({
    blocked_tools: z.array(z.string()).default([]).describe("Tools that the agent may not call"),
  }),
  state: { version: 1, schema: z.object({ calls: z.number() }), initial: () => ({ calls: 0 }) },
  // Watching: the host never waits for these.
  hooks: {
    post_tool_call: {
      reads: ["status"],
      async handle(event, ctx) {
        if (event.status !== "blocked") await ctx.state.update((state) => state.calls++);
      },
    },
  },
  // Deciding: the host waits for the verdict. Returning nothing lets the call go on.
  decisions: {
    pre_tool_call: {
      reads: ["tool_name"],
      decide({ tool_name = "" }, ctx) {
        if (!ctx.settings.blocked_tools.includes(tool_name)) return undefined;
        return { action: "block", message: `The user has turned ${tool_name} off.` };
      },
    },
  },
  commands: {
    "my-plugin": {
      description: "Show the number of tool calls, and the blocked tools",
      async run(_args, ctx) {
        const { calls } = await ctx.state.read();
        const blocked = inlineText(ctx.settings.blocked_tools.join(", ")) || "none";
        return `Tool calls: ${calls}. Blocked tools: ${blocked}.`;
      },
    },
  },
});
