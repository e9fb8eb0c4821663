import type { BaseContext } from "../context.ts";
import type { HookEvent } from "../hooks/events.ts";
import { perLoad } from "../per-load.ts";
import { REACTION_READS, type Reaction, readReaction } from "./reaction.ts";
import { Turns } from "./turns.ts";

/** The plugin's record of turns, kept under `turns/` in its data folder. */
export const turnsOf: (ctx: BaseContext) => Turns = perLoad((ctx) => new Turns(ctx));

/** The fields that the methods of `Turns` need, for the hooks that a plugin handles itself. */
export const TURN_READS = {
  pre_gateway_dispatch: [
    "event.message_id",
    "event.command",
    "event.internal",
    "event.source.platform",
    "event.source.chat_id",
    "event.source.chat_type",
    "event.source.thread_id",
    "event.source.user_id",
  ],
  pre_llm_call: ["session_id", "turn_id", "platform", "parent_session_id", "sender_id"],
  post_llm_call: ["session_id", "turn_id", "assistant_response_chars"],
  on_session_end: ["session_id", "turn_id", "platform"],
  on_skill_lifecycle: ["action", "skill_name", "task_id", "session_id"],
  gateway_platform_event: [
    "platform",
    "event_type",
    "payload.chat_id",
    "payload.message_ids",
    "payload.plugin",
    "payload.session_id",
    "payload.turn_id",
  ],
} as const;

/** Ready-made entries for `hooks`, for the events that a plugin has no other use for. */
export const turnHooks = {
  post_tool_call: {
    tools: ["skill_view"],
    reads: ["args", "status", "session_id", "turn_id"],
    handle: (event: HookEvent<"post_tool_call">, ctx: BaseContext): void =>
      turnsOf(ctx).noteSkillView(event),
  },
  subagent_start: {
    reads: ["parent_session_id", "parent_turn_id", "child_session_id"],
    handle: (event: HookEvent<"subagent_start">, ctx: BaseContext): void =>
      turnsOf(ctx).noteSubagent(event),
  },
  post_llm_call: {
    reads: TURN_READS.post_llm_call,
    handle: async (event: HookEvent<"post_llm_call">, ctx: BaseContext): Promise<void> =>
      void (await turnsOf(ctx).end(event, ctx)),
  },
  on_session_end: {
    reads: TURN_READS.on_session_end,
    handle: async (event: HookEvent<"on_session_end">, ctx: BaseContext): Promise<void> =>
      void (await turnsOf(ctx).end(event, ctx)),
  },
} as const;

/** The `gateway_platform_event` entry that notes sent messages, and hands people's reactions on. */
export function reactionHook<Ctx extends BaseContext>(
  onReaction: (ctx: Ctx, reaction: Reaction) => Promise<void>,
) {
  return {
    reads: [...TURN_READS.gateway_platform_event, ...REACTION_READS] as const,
    async handle(event: HookEvent<"gateway_platform_event">, ctx: Ctx): Promise<void> {
      const reaction = readReaction(event, ctx);
      await (reaction ? onReaction(ctx, reaction) : turnsOf(ctx).noteSent(event));
    },
  };
}
