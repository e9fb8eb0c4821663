import { type Delivery, inlineText } from "@hermes/plugin-sdk";
import { watchExpiry } from "../1-complaint/expiry.ts";
import { discountPremature, heedVerdict } from "../3-approval/diff-reactions.ts";
import {
  diffChat,
  isAsking,
  isDelivered,
  isProposed,
  type Proposed,
  type Repair,
} from "../repair/repair.ts";
import { type Book, changeBook, editable, exclusively, replaceRepair } from "../repair/store.ts";
import { transition } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { notify, send, withdrawMessages } from "./messages.ts";

/** Stores a message's ids or its failure. Returns whether a 👍 had come before the diff was whole. */
function record(ctx: Ctx, book: Book, stored: Repair, part: number, delivery: Delivery): boolean {
  const repair = editable(book, stored);
  if (delivery.status === "failed") {
    const error = `a message could not be sent: ${inlineText(delivery.reason)}`;
    if (isAsking(repair)) replaceRepair(book, transition(repair, { state: "failed", error }));
    else if (isProposed(repair)) repair.error = error;
  } else if (isAsking(repair)) {
    const { question } = repair;
    question.message_ids = [...(question.message_ids ?? []), ...delivery.message_ids];
    question.expires_at = ctx.now() + ctx.settings.answer_minutes * 60;
  } else if (isProposed(repair) && repair.diff) {
    const wasPartial = !isDelivered(repair);
    repair.diff[part] = [...(repair.diff[part] ?? []), ...delivery.message_ids];
    return wasPartial && isDelivered(repair) && discountPremature(ctx, repair);
  }
  return false;
}

async function reportUnsentDiff(ctx: Ctx, repair: Proposed): Promise<void> {
  const { id } = repair;
  await withdrawMessages(ctx, repair);
  const text =
    repair.state === "awaiting-owner"
      ? `The diff for repair ${id} did not reach the owner. Ask them to send me /feedback show ${id}, or try again: /feedback approve ${id}`
      : `Part of the diff for repair ${id} could not be sent, so it cannot be approved. To send it again: /feedback show ${id}`;
  await notify(ctx, repair, text);
}

/** Learns from the outbox what became of a question, or of one message of a diff. */
export async function noteDelivery(ctx: Ctx, delivery: Delivery): Promise<void> {
  if (delivery.key === undefined) return;
  const [id, round, part] = delivery.key.split(":").map(Number);
  const isMeant = (each: Repair): boolean => each.id === id && each.round === round;
  let tooEarly = false;
  const repair = await changeBook(ctx, (book) => {
    const stored = book.repairs.find(isMeant);
    if (stored) tooEarly = record(ctx, book, stored, Number(part), delivery);
    return book.repairs.find(isMeant);
  });
  if (repair && isAsking(repair)) watchExpiry(ctx, repair);
  if (!repair || !isProposed(repair)) return;
  ctx.background(async () => {
    if (tooEarly) {
      const text = `Your 👍 came before the end of the diff. If you still approve, put it on the diff's last message or send /feedback approve ${id}`;
      await send(ctx, diffChat(repair), text);
    }
    if (isDelivered(repair)) await exclusively(ctx, () => heedVerdict(ctx, repair.id));
    else if (delivery.status === "failed") await reportUnsentDiff(ctx, repair);
  });
}
