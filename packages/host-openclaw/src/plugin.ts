import { checkPlugins, commandsOf, type EmbedOptions, SKILL_VIEW } from "@hermes/plugin-sdk/host";
import { Gateway } from "./gateway.ts";
import type { OpenClawApi } from "./openclaw-api.ts";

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

/** Returns an OpenClaw plugin that runs the plugins. They start and stop with the gateway. */
export function createPlugin({
  id = "hermes-plugins",
  ...options
}: OpenClawOptions): OpenClawPlugin {
  const commands = commandsOf(checkPlugins(options));
  const gateway = (): Gateway | undefined => running().get(id);

  function register(api: OpenClawApi): void {
    registerService(api, id, options);
    api.on("message_received", (event, ctx) => gateway()?.received(event, ctx));
    api.on("before_prompt_build", (event, ctx) => gateway()?.prompt(event, ctx));
    api.on("model_call_started", (event, ctx) =>
      gateway()
        ?.run({ ...ctx, ...event })
        ?.callStarted(event),
    );
    api.on("model_call_ended", (event) => gateway()?.callEnded(event));
    api.on("before_message_write", (event, ctx) => gateway()?.stored(event, ctx));
    api.on("before_tool_call", (event, ctx) => gateway()?.run(ctx)?.toolCall(event));
    api.on("after_tool_call", (event, ctx) => gateway()?.toolEnd(event, ctx));
    api.agent.events.registerAgentEventSubscription({
      id,
      streams: ["lifecycle", "assistant"],
      handle: (event) => gateway()?.event(event),
    });
    api.registerTool(
      ({ sessionKey }) => ({
        ...SKILL_VIEW,
        label: "Skill",
        // Otherwise the model can reach it only through OpenClaw's tool search.
        catalogMode: "direct-only",
        async execute(_callId: string, args: unknown) {
          const result = await gateway()?.host.viewSkill(args, { session_key: sessionKey });
          if (!result?.success) throw new Error(String(result?.error ?? NOT_RUNNING));
          return { content: [{ type: "text", text: JSON.stringify(result) }], details: {} };
        },
      }),
      { name: SKILL_VIEW.name },
    );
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
