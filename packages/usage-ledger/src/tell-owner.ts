import type { UsageContext } from "./budget-state.ts";
import { type Chats, noteChat, REMEMBERED_WARNINGS, recipientOf } from "./budget-warnings.ts";

async function sendToRecipient(ctx: UsageContext, key: string, text: string): Promise<boolean> {
  const chats: Chats = {};
  noteChat(chats, ctx, "unknown");
  chats.lastDirect ??= (await ctx.state.read().catch(() => undefined))?.lastDirectChat;
  const to = await recipientOf(ctx, chats);
  if (to) await ctx.outbox.add({ to, key, text });
  return to !== undefined;
}

/** Sends Markdown to where budget warnings go. A notice stands in where nobody can be reached. */
export async function tellOwner(ctx: UsageContext, key: string, text: string): Promise<void> {
  if (!(await sendToRecipient(ctx, key, text).catch(() => false))) ctx.notice(key, text);
}

/** A notice reaches no chat in a host that names no owners, so there it is sent as a warning. */
export async function tellOwnerlessHost(
  ctx: UsageContext,
  key: string,
  text: string,
): Promise<void> {
  if (ctx.host.has("owners") || !ctx.host.has("send")) return;
  await ctx.state.update(async (state) => {
    if (state.warned.includes(key) || !(await sendToRecipient(ctx, key, text))) return;
    state.warned = [...state.warned, key].slice(-REMEMBERED_WARNINGS);
  });
}
