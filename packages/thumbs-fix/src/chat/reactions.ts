import { chatKey, type Link, type Reaction } from "@hermes/plugin-sdk/turns";
import { heedThumbsDown } from "../1-complaint/thumbs-down.ts";
import {
  answerFormerDiff,
  heedVerdict,
  isOnDiff,
  isOnFormerDiff,
} from "../3-approval/diff-reactions.ts";
import { memoryOf } from "../repair/in-memory.ts";
import { isProposed } from "../repair/repair.ts";
import { exclusively, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { isPrivateChat } from "./messages.ts";

async function route(ctx: Ctx, reaction: Reaction, link: Link): Promise<void> {
  const repairs = await readRepairs(ctx);
  const shown = repairs.filter(isProposed).find((each) => isOnDiff(each, reaction));
  if (shown) return heedVerdict(ctx, shown.id);
  const former = repairs.find((each) => isOnFormerDiff(each, reaction));
  return former ? answerFormerDiff(ctx, former, reaction) : heedThumbsDown(ctx, reaction, link);
}

/** Takes a reaction as a verdict on a diff, or as a complaint about a reply. */
export async function noteReaction(ctx: Ctx, reaction: Reaction): Promise<void> {
  const { origin, message_id, emojis } = reaction;
  // In a group, a reaction counts only if the host says whose it is.
  if (origin.user_id === undefined && !(await isPrivateChat(ctx, origin))) return;
  const { reactions } = memoryOf(ctx);
  const key = `${chatKey(origin)}:${message_id}:${origin.user_id}`;
  if (reactions.get(key)?.emojis.join() === emojis.join()) return;
  reactions.set(key, reaction);
  const link = await ctx.turns.locate(origin, message_id);
  ctx.background(() => exclusively(ctx, () => route(ctx, reaction, link)));
}
