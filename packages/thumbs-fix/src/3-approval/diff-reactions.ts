import type { Origin } from "@hermes/plugin-sdk";
import { chatKey, type Reaction } from "@hermes/plugin-sdk/turns";
import { catchUp } from "../5-upkeep/catch-up.ts";
import { hasThumb, reasonOf, send } from "../chat/messages.ts";
import { memoryOf } from "../repair/in-memory.ts";
import {
  diffChat,
  inChat,
  isAsking,
  isDelivered,
  isFromRequester,
  isProposed,
  isSameChat,
  type Proposed,
  type Repair,
} from "../repair/repair.ts";
import { readRepair } from "../repair/store.ts";
import { canRedraft } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { approve, reject } from "./decide.ts";

/** Whether the reaction is on the open diff, from the person whose verdict it awaits. */
export function isOnDiff(repair: Proposed, { origin, message_id }: Reaction): boolean {
  const isAwaited =
    repair.state === "awaiting-owner"
      ? isSameChat(repair.owner_chat, origin)
      : isFromRequester(repair, origin);
  return isAwaited && !!repair.diff?.some((ids) => ids?.includes(message_id));
}

export function isOnFormerDiff(repair: Repair, { origin, message_id }: Reaction): boolean {
  if (repair.former_owner_diff_ids?.includes(`${chatKey(origin)}:${message_id}`)) return true;
  return isFromRequester(repair, origin) && !!repair.former_diff_ids?.includes(message_id);
}

function reactionsTo(ctx: Ctx, repair: Repair): Reaction[] {
  if (!isProposed(repair)) return [];
  const { reactions, premature } = memoryOf(ctx);
  return [...reactions.values()].filter((each) => isOnDiff(repair, each) && !premature.has(each));
}

/**
 * For when a diff has just arrived in full: a thumbs-up that is on an earlier part by then was
 * given without seeing the rest, and never counts. Returns whether there was one.
 */
export function discountPremature(ctx: Ctx, repair: Proposed): boolean {
  const early = reactionsTo(ctx, repair).filter(
    (each) => hasThumb(each, "👍") && !repair.diff?.at(-1)?.includes(each.message_id),
  );
  for (const each of early) memoryOf(ctx).premature.add(each);
  return early.length > 0;
}

/** Approves or rejects a repair by the reactions now on its diff. Both thumbs at once do neither. */
export async function heedVerdict(ctx: Ctx, id: number): Promise<void> {
  if (reactionsTo(ctx, await readRepair(ctx, id)).length === 0) return;
  await catchUp(ctx);
  const repair = await readRepair(ctx, id);
  if (!isProposed(repair)) return;
  const up = reactionsTo(ctx, repair).find((reaction) => hasThumb(reaction, "👍"));
  const down = reactionsTo(ctx, repair).find((reaction) => hasThumb(reaction, "👎"));
  const verdict = up ?? down;
  if (!verdict || (up && (down || !isDelivered(repair)))) return;
  const chat = diffChat(repair);
  const by = { ...chat, user_id: verdict.origin.user_id ?? chat.user_id };
  const news = await (up ? approve(ctx, repair, by) : reject(ctx, repair, by)).catch(
    (error) => `Repair ${id} is still open, because of an error: ${reasonOf(error)}`,
  );
  await send(ctx, chat, news);
}

function whatIsLeft(repair: Repair, reactor: Origin): string {
  const { id, state } = repair;
  if (isProposed(repair) && isSameChat(diffChat(repair), reactor))
    return `React to the newest one for repair ${id}, or see it with /feedback show ${id}`;
  if (repair.state === "drafting" ? !repair.error : isAsking(repair))
    return `Repair ${id} has no new one yet.`;
  if (canRedraft(repair) && !isProposed(repair) && isFromRequester(repair, reactor))
    return `For a fresh one: /feedback retry ${id}`;
  return `Repair ${id} is ${state}: /feedback show ${id}`;
}

/** Answers a 👍 on a closed diff. Silence would leave the user thinking that it was applied. */
export async function answerFormerDiff(
  ctx: Ctx,
  repair: Repair,
  reaction: Reaction,
): Promise<void> {
  if (!hasThumb(reaction, "👍") || hasThumb(reaction, "👎")) return;
  const { origin } = reaction;
  const text = `That diff is no longer open, so your 👍 changed nothing. ${whatIsLeft(repair, origin)}`;
  await send(ctx, inChat(repair, origin) ? repair.origin : origin, text);
}
