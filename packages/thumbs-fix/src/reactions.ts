import type { Origin } from "@hermes/plugin-sdk";
import { chatKey, type Link, type Reaction, turnsOf } from "@hermes/plugin-sdk/turns";
import { approve, reject } from "./decide.ts";
import { reasonOf } from "./draft.ts";
import { catchUp } from "./follow.ts";
import { memoryOf } from "./memory.ts";
import { openRepair } from "./open.ts";
import { dropQuestion, expireQuestions } from "./question.ts";
import {
  canRedraft,
  inChat,
  isAsking,
  isDelivered,
  isOpen,
  isRequester,
  type Repair,
} from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { send } from "./speak.ts";
import { changeRepair, exclusively, readRepair, readRepairs } from "./store.ts";

function has({ emojis }: Reaction, thumb: "👍" | "👎"): boolean {
  // A variation selector or a skin tone may follow.
  return emojis.some((emoji) => emoji.startsWith(thumb));
}

function isOnDiff(repair: Repair, { origin, message_id }: Reaction): boolean {
  return inChat(repair, origin) && !!repair.diff?.some((ids) => ids?.includes(message_id));
}

/** In a private chat only one person can react, so the host need not say who did. */
function isFromRequester(repair: Repair, origin: Origin): boolean {
  return origin.user_id === undefined ? inChat(repair, origin) : isRequester(repair, origin);
}

function reactionsTo(ctx: Ctx, repair: Repair): Reaction[] {
  const { reactions, premature } = memoryOf(ctx);
  return [...reactions.values()].filter(
    (each) =>
      isOnDiff(repair, each) && isFromRequester(repair, each.origin) && !premature.has(each),
  );
}

/**
 * For when a diff has just arrived in full: a thumbs-up that is on an earlier part by then was
 * given without seeing the rest, and never counts. Returns whether there was one.
 */
export function discountPremature(ctx: Ctx, repair: Repair): boolean {
  const early = reactionsTo(ctx, repair).filter(
    (each) => has(each, "👍") && !repair.diff?.at(-1)?.includes(each.message_id),
  );
  for (const each of early) memoryOf(ctx).premature.add(each);
  return early.length > 0;
}

/** Acts on the requester's standing reactions to a diff, once all of it has arrived. */
export async function heedVerdict(ctx: Ctx, id: number): Promise<void> {
  if (reactionsTo(ctx, await readRepair(ctx, id)).length === 0) return;
  await catchUp(ctx);
  const repair = await readRepair(ctx, id);
  if (repair.state !== "awaiting-approval") return;
  const up = reactionsTo(ctx, repair).some((reaction) => has(reaction, "👍"));
  const down = reactionsTo(ctx, repair).some((reaction) => has(reaction, "👎"));
  if (up === down || (up && !isDelivered(repair))) return;
  const news = await (up ? approve : reject)(ctx, repair).catch(
    (error) => `Repair ${id} is still open, because of an error: ${reasonOf(error)}`,
  );
  await send(ctx, repair.origin, news);
}

function whatIsLeft(repair: Repair): string {
  const { id, state, error } = repair;
  if (state === "awaiting-approval")
    return `React to the newest one for repair ${id}, or see it with /feedback show ${id}`;
  if (isOpen(repair) && !error) return `Repair ${id} has no new one yet.`;
  if (canRedraft(repair)) return `For a fresh one: /feedback retry ${id}`;
  return `Repair ${id} is ${state}: /feedback show ${id}`;
}

/** Silence would leave the user thinking that the change was made. */
async function answerFormerDiff(ctx: Ctx, repair: Repair, reaction: Reaction): Promise<void> {
  if (!has(reaction, "👍") || has(reaction, "👎")) return;
  const text = `That diff is no longer open, so your 👍 changed nothing. ${whatIsLeft(repair)}`;
  await send(ctx, repair.origin, text);
}

function setThumb(ctx: Ctx, { id }: Repair, message_id: string, on: boolean): Promise<Repair> {
  return changeRepair(ctx, id, (each) => {
    each.thumbs = [
      ...each.thumbs.filter((one) => one.message_id !== message_id),
      { message_id, on },
    ];
  });
}

async function thumbRemoved(ctx: Ctx, repair: Repair, { message_id }: Reaction): Promise<void> {
  const { id, thumbs } = await setThumb(ctx, repair, message_id, false);
  if (isAsking(repair) && !thumbs.some(({ on }) => on))
    await dropQuestion(ctx, id, `You took the 👎 back, so I closed repair ${id}.`);
}

async function thumbAdded(
  ctx: Ctx,
  { origin, message_id }: Reaction,
  link: Link,
  earlier: Repair | undefined,
): Promise<void> {
  if (link.kind === "user" || link.kind === "plugin" || link.kind === "group") return;
  if (link.kind === "no_turn" && link.command === "feedback") return;
  const { turns, doubtful } = link.kind === "reply" ? link : { turns: [], doubtful: false };
  const turn = turns.at(-1);
  const isPrivate = (await turnsOf(ctx).isPrivate(origin)) ?? !origin.chat_id.startsWith("-");
  if (!isPrivate && (!turn || turn.user_id !== origin.user_id)) return;

  await expireQuestions(ctx);
  const own = (await readRepairs(ctx)).filter((each) => isFromRequester(each, origin));
  const ofTurn = own.filter(
    (each) => each.id === earlier?.id || (turn !== undefined && each.turn_id === turn.id),
  );
  const open = ofTurn.find(isOpen);
  if (open) return void (await setThumb(ctx, open, message_id, true));
  const last = ofTurn.at(-1);
  if (earlier && last && (last.write || last.applied_order !== undefined)) {
    await setThumb(ctx, earlier, message_id, true);
    const text = `That reply already led to repair ${last.id}, which is ${last.state}. For another, react to a newer reply or use /feedback bad`;
    return send(ctx, last.origin, text);
  }
  const waiting = own.find((each) => isAsking(each) && each.origin.thread_id === turn?.thread_id);
  if (waiting) {
    const text = `Repair ${waiting.id} is waiting for your answer. Give that first or send /feedback reject ${waiting.id}, then react again.`;
    return send(ctx, waiting.origin, text);
  }
  const reopens = earlier && last?.id;
  await openRepair(ctx, "send", { origin, turns, doubtful, message_id, reopens });
}

async function react(ctx: Ctx, reaction: Reaction, link: Link): Promise<void> {
  const { origin, message_id } = reaction;
  const own = (await readRepairs(ctx)).filter((each) => isFromRequester(each, origin));
  const shown = own.find((each) => isOnDiff(each, reaction));
  if (shown) return heedVerdict(ctx, shown.id);
  const former = own.find((each) => each.former_diff_ids?.includes(message_id));
  if (former) return answerFormerDiff(ctx, former, reaction);
  const thumbOf = ({ thumbs }: Repair) => thumbs.find((thumb) => thumb.message_id === message_id);
  const earlier = own.findLast(thumbOf);
  const wasOn = earlier !== undefined && thumbOf(earlier)?.on;
  if (has(reaction, "👎")) {
    if (!wasOn) await thumbAdded(ctx, reaction, link, earlier);
  } else if (wasOn) {
    await thumbRemoved(ctx, earlier, reaction);
  }
}

export async function noteReaction(ctx: Ctx, reaction: Reaction): Promise<void> {
  const { origin, message_id, emojis } = reaction;
  const turns = turnsOf(ctx);
  // In a group, a reaction counts only if the host says whose it is.
  const isPrivate = (await turns.isPrivate(origin)) ?? !origin.chat_id.startsWith("-");
  if (!isPrivate && origin.user_id === undefined) return;
  const { reactions } = memoryOf(ctx);
  const key = `${chatKey(origin)}:${message_id}:${origin.user_id}`;
  if (reactions.get(key)?.emojis.join() === emojis.join()) return;
  reactions.set(key, reaction);
  const link = await turns.locate(origin, message_id);
  ctx.background(() => exclusively(ctx, () => react(ctx, reaction, link)));
}
