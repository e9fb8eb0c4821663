import type { BaseContext } from "../context.ts";
import type { HookEvent } from "../hooks/events.ts";
import type { Origin } from "../origin.ts";

/** One person's whole set of reactions to one message, after a change. */
export interface Reaction {
  /** The chat. `user_id` is who reacted, on a host with `reactors`. */
  origin: Origin & { platform: string; chat_id: string };
  message_id: string;
  emojis: readonly string[];
  /** How many custom emojis it holds besides. */
  custom: number;
}

/** The fields of `gateway_platform_event` that `readReaction` needs beyond `TURN_READS`. */
export const REACTION_READS = [
  "payload.chat_type",
  "payload.message_id",
  "payload.emojis",
  "payload.custom_emoji_ids",
  "payload.actor_id",
  "payload.actor_is_bot",
] as const;

/** The event as a person's reaction, or nothing if it is anything else. */
export function readReaction(
  { event_type, platform, payload = {} }: HookEvent<"gateway_platform_event">,
  ctx: BaseContext,
): Reaction | undefined {
  const { chat_id, chat_type, message_id, actor_id, emojis = [], custom_emoji_ids = [] } = payload;
  platform ??= ctx.origin.platform;
  if (event_type !== "reaction" || !platform || !chat_id || !message_id || payload.actor_is_bot)
    return undefined;
  const origin = { platform, chat_id, chat_type, user_id: actor_id || undefined };
  return { origin, message_id, emojis, custom: custom_emoji_ids.length };
}

/** The `gateway_platform_event` entry of `hooks` for a plugin that heeds people's reactions. */
export function onReaction<Ctx extends BaseContext>(
  heed: (ctx: Ctx, reaction: Reaction) => Promise<void>,
) {
  return {
    reads: ["platform", "event_type", "payload.chat_id", ...REACTION_READS] as const,
    async handle(event: HookEvent<"gateway_platform_event">, ctx: Ctx): Promise<void> {
      const reaction = readReaction(event, ctx);
      if (reaction) await heed(ctx, reaction);
    },
  };
}
