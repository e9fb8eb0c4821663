import type { Link, Reaction } from "@hermes/plugin-sdk/turns";
import { hasThumb, isPrivateChat, send } from "../chat/messages.ts";
import { isAsking, isFromRequester, isOpen, type Repair, wasApplied } from "../repair/repair.ts";
import { changeRepair, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { dropQuestion, expireQuestions } from "./expiry.ts";
import { openRepair } from "./open-repair.ts";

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
  if (!(await isPrivateChat(ctx, origin)) && (!turn || turn.user_id !== origin.user_id)) return;

  await expireQuestions(ctx);
  const own = (await readRepairs(ctx)).filter((each) => isFromRequester(each, origin));
  const ofTurn = own.filter(
    (each) => each.id === earlier?.id || (turn !== undefined && each.turn_id === turn.id),
  );
  const open = ofTurn.find(isOpen);
  if (open) return void (await setThumb(ctx, open, message_id, true));
  const last = ofTurn.at(-1);
  if (earlier && last && (last.write || wasApplied(last))) {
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

/** Opens a repair when a 👎 lands on a reply, and closes its question when the 👎 is taken off. */
export async function heedThumbsDown(ctx: Ctx, reaction: Reaction, link: Link): Promise<void> {
  const { origin, message_id } = reaction;
  const own = (await readRepairs(ctx)).filter((each) => isFromRequester(each, origin));
  const thumbOf = ({ thumbs }: Repair) => thumbs.find((thumb) => thumb.message_id === message_id);
  const earlier = own.findLast(thumbOf);
  const wasOn = earlier !== undefined && thumbOf(earlier)?.on;
  if (hasThumb(reaction, "👎")) {
    if (!wasOn) await thumbAdded(ctx, reaction, link, earlier);
  } else if (wasOn) {
    await thumbRemoved(ctx, earlier, reaction);
  }
}
