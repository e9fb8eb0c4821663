import { type Delivery, inlineText } from "@hermes/plugin-sdk";
import { catchUp } from "./follow.ts";
import { proceed, watchExpiry } from "./question.ts";
import { discountPremature, heedVerdict } from "./reactions.ts";
import { editable, isDelivered, isOpen, isUnsent, moveTo } from "./repair.ts";
import { showDiff } from "./reports.ts";
import type { Ctx } from "./settings.ts";
import { notify, withdrawMessages } from "./speak.ts";
import { changeBook, changeRepair, exclusively, readRepairs } from "./store.ts";

/** Records what became of a question, or of one message of a diff. */
export async function noteDelivery(ctx: Ctx, delivery: Delivery): Promise<void> {
  if (delivery.key === undefined) return;
  const [id, round, part] = delivery.key.split(":");
  let tooEarly = false;
  const repair = await changeBook(ctx, (book) => {
    const stored = book.repairs.find((one) => one.id === Number(id) && one.round === Number(round));
    const each = stored && editable(book, stored);
    if (each && delivery.status === "failed") {
      if (each.question) moveTo(each, "failed");
      each.error = `a message could not be sent: ${inlineText(delivery.reason)}`;
    } else if (each?.question && delivery.status === "sent") {
      each.question.message_ids = [...(each.question.message_ids ?? []), ...delivery.message_ids];
      each.question.expires_at = ctx.now() + ctx.settings.answer_minutes * 60;
    } else if (each?.diff && delivery.status === "sent") {
      const wasPartial = !isDelivered(each);
      each.diff[Number(part)] = [...(each.diff[Number(part)] ?? []), ...delivery.message_ids];
      tooEarly = wasPartial && isDelivered(each) && discountPremature(ctx, each);
    }
    return each;
  });
  if (!repair) return;
  watchExpiry(ctx, repair);
  if (!repair.diff) return;
  ctx.background(async () => {
    if (tooEarly) {
      const text = `Your 👍 came before the end of the diff. If you still approve, put it on the diff's last message or send /feedback approve ${id}`;
      await notify(ctx, repair, text);
    }
    if (isDelivered(repair)) return exclusively(ctx, () => heedVerdict(ctx, repair.id));
    if (delivery.status !== "failed") return;
    await withdrawMessages(ctx, repair);
    const text = `Part of the diff for repair ${id} could not be sent, so it cannot be approved. To send it again: /feedback show ${id}`;
    await notify(ctx, repair, text);
  });
}

/** Picks up what the last process left half done. */
export function resumeWork(ctx: Ctx): Promise<void> {
  return exclusively(ctx, async () => {
    const left = (await readRepairs(ctx)).filter((each) => isOpen(each) && each.reachable);
    await catchUp(ctx);
    for (const repair of await readRepairs(ctx)) {
      const { id, state, round, error, question } = repair;
      if (error || !left.some((each) => each.id === id && each.round === round)) continue;
      if (question?.message_ids) watchExpiry(ctx, repair);
      else if (question) await proceed(ctx, "send", repair);
      else if (state === "drafting") {
        await changeRepair(ctx, id, (each) => {
          each.error = "a restart interrupted it";
        });
        const text = `A restart interrupted the draft of repair ${id}. Your answer is kept. To draft again: /feedback retry ${id}`;
        await notify(ctx, repair, text);
      } else if (isUnsent(repair) && !repair.write) {
        await showDiff(ctx, "send", repair);
      }
    }
  });
}
