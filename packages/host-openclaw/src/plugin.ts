import {
  checkPlugins,
  commandsOf,
  type EmbedOptions,
  SKILL_VIEW,
  type ToolDescription,
  toolsOf,
} from "@hermes/plugin-sdk/host";
import { Gateway } from "./gateway.ts";
import { needsMiddleware, RUNTIME } from "./manifest.ts";
import type { OpenClawApi, ToolContext } from "./openclaw-api.ts";

const NOT_RUNNING = "The plugins are not running; see the gateway's log for the reason.";
const RUNNING: unique symbol = Symbol.for("@hermes/host-openclaw running");

export interface OpenClawOptions extends EmbedOptions {
  /** The `id` in `openclaw.plugin.json`. Default: `hermes-plugins`. */
  id?: string;
}

export interface OpenClawPlugin {
  id: string;
  register(api: OpenClawApi): void;
}

/**
 * OpenClaw loads this module more than once in a process: one copy gets the messages, commands
 * and lifecycle, and another gets the agent's hooks. They must all feed the same plugins.
 */
function running(): Map<string, Gateway> {
  const shared = process as { [RUNNING]?: Map<string, Gateway> };
  shared[RUNNING] ??= new Map();
  return shared[RUNNING];
}

function registerService(api: OpenClawApi, id: string, options: EmbedOptions): void {
  let own: Gateway | undefined;
  api.registerService({
    id,
    async start() {
      await running().get(id)?.host.close();
      own = new Gateway(api, options);
      running().set(id, own);
    },
    async stop() {
      // On a reload, the next copy may have started already.
      if (running().get(id) === own) running().delete(id);
      await own?.host.close();
    },
  });
}

function agentTool(
  { name, description, parameters }: ToolDescription,
  label: string,
  run: (args: unknown, signal?: AbortSignal) => Promise<string>,
): object {
  return {
    ...{ name, description, parameters, label },
    // Otherwise the model can reach it only through OpenClaw's tool search.
    catalogMode: "direct-only",
    execute: async (_callId: string, args: unknown, signal?: AbortSignal) => ({
      content: [{ type: "text", text: await run(args, signal) }],
      details: {},
    }),
  };
}

function registerDecisions(api: OpenClawApi, gateway: () => Gateway | undefined): void {
  api.on("before_agent_reply", (event, ctx) => gateway()?.reply(event, ctx));
  api.registerAgentToolResultMiddleware?.((event, ctx) => gateway()?.toolResult(event, ctx), {
    runtimes: [RUNTIME],
  });
  // A run that ends on a tool's result has no reply, so OpenClaw may try again, or send an error.
  api.on("before_agent_run", (_event, ctx) => {
    const message = gateway()?.standIn(ctx);
    return message === undefined
      ? { outcome: "pass" }
      : { outcome: "block", reason: "llm_execution", message };
  });
  api.on("reply_payload_sending", (event) => {
    const text = gateway()?.standIn(event);
    return text === undefined ? undefined : { payload: { ...event.payload, text, isError: false } };
  });
}

/** Returns an OpenClaw plugin that runs the plugins. They start and stop with the gateway. */
export function createPlugin({
  id = "hermes-plugins",
  ...options
}: OpenClawOptions): OpenClawPlugin {
  const plugins = checkPlugins(options);
  const [commands, tools] = [commandsOf(plugins), toolsOf(plugins)];
  const gateway = (): Gateway | undefined => running().get(id);

  function register(api: OpenClawApi): void {
    registerService(api, id, options);
    api.on("message_received", (event, ctx) => gateway()?.received(event, ctx));
    api.on("before_prompt_build", (event, ctx) => gateway()?.prompt(event, ctx));
    api.on("model_call_started", (event, ctx) => gateway()?.callStarted(event, ctx));
    api.on("model_call_ended", (event) => gateway()?.callEnded(event));
    api.on("before_message_write", (event, ctx) => gateway()?.stored(event, ctx));
    api.on("before_tool_call", (event, ctx) => gateway()?.toolCall(event, ctx));
    api.on("after_tool_call", (event, ctx) => gateway()?.toolEnd(event, ctx));
    api.agent.events.registerAgentEventSubscription({
      id,
      streams: ["lifecycle", "assistant"],
      handle: (event) => gateway()?.event(event),
    });
    if (needsMiddleware(plugins)) registerDecisions(api, gateway);
    const viewSkill = ({ sessionKey }: ToolContext): object =>
      agentTool(SKILL_VIEW, "Skill", async (args) => {
        const result = await gateway()?.host.viewSkill(args, { session_key: sessionKey });
        if (!result?.success) throw new Error(String(result?.error ?? NOT_RUNNING));
        return JSON.stringify(result);
      });
    api.registerTool(viewSkill, { name: SKILL_VIEW.name });
    for (const tool of tools) {
      const { name } = tool;
      const offer = (ctx: ToolContext): object | null =>
        gateway()?.offers(name, ctx) === false
          ? null
          : agentTool(tool, name, async (args, signal) => {
              const result = await gateway()?.pluginTool(name, args, ctx, signal);
              if (result?.status === "ok") return result.text;
              throw new Error(result ? JSON.parse(result.text).error : NOT_RUNNING);
            });
      api.registerTool(offer, { name });
    }
    for (const { name, description } of commands) {
      api.registerCommand({
        name,
        description,
        acceptsArgs: true,
        requireAuth: true,
        handler: async (ctx) => ({ text: (await gateway()?.command(name, ctx)) ?? NOT_RUNNING }),
      });
    }
  }
  return { id, register };
}
