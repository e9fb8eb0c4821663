import {
  checkPlugins,
  commandsOf,
  type EmbedOptions,
  SKILL_VIEW,
  toolsOf,
} from "@hermes/plugin-sdk/host";
import type { PiApi } from "./pi-api.ts";
import { Session, show } from "./session.ts";

const NOT_RUNNING = "The plugins did not start; correct the error shown at start-up and /reload.";

/** Returns a Pi extension that runs the plugins. They start and stop with each Pi session. */
export function createExtension(options: EmbedOptions): (pi: PiApi) => void {
  const plugins = checkPlugins(options);
  const [commands, tools] = [commandsOf(plugins), toolsOf(plugins)];
  return (pi) => {
    let session: Session | undefined;
    async function close(): Promise<void> {
      const closing = session;
      session = undefined;
      await closing?.host.close();
    }

    pi.on("session_start", async (_event, ctx) => {
      await close();
      session = new Session(pi, ctx, options);
    });
    pi.on("session_shutdown", close);
    pi.on("before_agent_start", async ({ systemPromptOptions: { sections, selectedTools } }) => {
      const skills = selectedTools.includes(SKILL_VIEW.name);
      const section = await session?.host.systemPrompt({ skills });
      if (section) sections.plugins = section;
    });
    pi.on("context", (event, ctx) => session?.request(event, ctx));
    pi.on("after_provider_response", (event, ctx) => session?.response(event, ctx));
    pi.on("message_update", (event) => session?.update(event));
    pi.on("message_end", (event, ctx) => session?.message(event, ctx));
    pi.on("tool_call", (event) => session?.toolCall(event));
    pi.on("tool_result", (event, ctx) => session?.toolResult(event, ctx));
    pi.on("tool_execution_end", (event, ctx) => session?.toolEnd(event, ctx));
    // Pi would send the blocked request after all, to keep the provider's cache warm.
    pi.on("cache_warming_decision", () => (session?.isBlocked ? { action: "stop" } : undefined));
    pi.on("session_before_switch", (event) => session?.switching(event));
    pi.on("agent_settled", (event) => session?.settled(event));

    pi.registerTool({
      ...SKILL_VIEW,
      label: "Skill",
      async execute(_callId, args) {
        const result = await session?.host.viewSkill(args);
        // Pi marks a call as failed only if it throws.
        if (!result?.success) throw new Error(String(result?.error ?? NOT_RUNNING));
        return { content: [{ type: "text", text: JSON.stringify(result) }], details: {} };
      },
    });
    for (const { name, description, parameters } of tools) {
      pi.registerTool({
        ...{ name, description, parameters, label: name },
        async execute(_callId, args, signal) {
          const result = await session?.pluginTool(name, args, signal);
          if (result?.status !== "ok") throw new Error(result?.text ?? NOT_RUNNING);
          return { content: [{ type: "text", text: result.text }], details: {} };
        },
      });
    }
    for (const { name, description } of commands) {
      pi.registerCommand(name, {
        description,
        async handler(args, ctx) {
          const call = { origin: session?.origin, columns: process.stdout.columns };
          const result = await session?.host.command(`/${name} ${args}`, call);
          const text = result?.parts.join("\n\n") ?? NOT_RUNNING;
          if (text) show(ctx, text, result?.status === "ok" ? "info" : "error");
        },
      });
    }
  };
}
