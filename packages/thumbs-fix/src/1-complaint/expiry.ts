import { notify, withdrawMessages } from "../chat/messages.ts";
import { type Asking, isAsking } from "../repair/repair.ts";
import { exclusively, moveRepair, readRepair, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

/** Ends a question that is still unanswered, and says `text`. */
export async function dropQuestion(ctx: Ctx, id: number, text?: string): Promise<void> {
  const asked = await readRepair(ctx, id);
  await withdrawMessages(ctx, asked);
  const { state } = await moveRepair(ctx, id, (each) =>
    isAsking(each) && each.round === asked.round ? { state: "expired" } : undefined,
  );
  const wasDelivered = isAsking(asked) && asked.question.message_ids;
  if (state === "expired" && text && wasDelivered) await notify(ctx, asked, text);
}

export async function expireQuestions(ctx: Ctx): Promise<void> {
  for (const { id, question } of (await readRepairs(ctx)).filter(isAsking)) {
    if (question.expires_at > ctx.now()) continue;
    const text = `Repair ${id} got no answer in time, so I closed it. Your messages go to the agent.`;
    await dropQuestion(ctx, id, text);
  }
}

export function watchExpiry(ctx: Ctx, { question }: Asking): void {
  const seconds = Math.max(0, question.expires_at - ctx.now());
  // A timer may fire a moment before the clock gets there.
  ctx.after(seconds + 0.1, () => exclusively(ctx, () => expireQuestions(ctx)));
}
