import { join } from "node:path";
import type { BaseContext } from "../context.ts";
import type { HookEvent } from "../hooks/events.ts";
import { perLoad } from "../per-load.ts";
import { TURN_READS } from "./feed.ts";
import { REACTION_READS, type Reaction, readReaction } from "./reaction.ts";
import { TurnStore } from "./store.ts";
import { Turns } from "./turns.ts";

/**
 * A record of turns of the plugin's own, under `turns/` in its data folder.
 * @deprecated Declare `needs: ["turns"]` and use `ctx.turns`.
 */
export const turnsOf: (ctx: BaseContext) => Turns = perLoad(
  (ctx) => new Turns(new TurnStore(join(ctx.dataDir, "turns"), ctx), ctx.host.has("message_ids")),
);

/**
 * Entries for `hooks` that feed `turnsOf`.
 * @deprecated `needs: ["turns"]` adds these hooks itself.
 */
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

/**
 * The `gateway_platform_event` entry that feeds `turnsOf`, and hands people's reactions on.
 * @deprecated Use `onReaction` with `needs: ["turns"]`.
 */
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
