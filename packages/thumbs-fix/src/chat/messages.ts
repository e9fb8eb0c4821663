import {
  errorMessage,
  fencedBlocks,
  inlineText,
  type Origin,
  printableText,
} from "@hermes/plugin-sdk";
import type { Reaction } from "@hermes/plugin-sdk/turns";
import { isAsking, isProposed, type Repair } from "../repair/repair.ts";
import { changeRepair } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

/**
 * How text reaches the user. `send` posts messages through the outbox, which reports their ids, so
 * they can be answered and reacted to. `chat` (Markdown) and `text` (a terminal) return the text,
 * for a command to give as its reply.
 */
export type Voice = "send" | "chat" | "text";

export function skillLabel({ skill }: Pick<Repair, "skill">): string {
  return inlineText(skill ?? "") || "the skill";
}

/** Someone else's lines, such as a diff, in a form that leaves them as they are. */
export function quoted(text: string, voice: Voice, language?: string): string[] {
  if (voice !== "text") return fencedBlocks(text, { language });
  return [text.replace(/[^\n\t]+/g, printableText)];
}

export async function send(ctx: Ctx, to: Origin, text: string, key?: string): Promise<void> {
  const { platform = "", chat_id, thread_id } = to;
  await ctx.outbox.add({ to: { platform, chat_id, thread_id }, text, key });
}

/** Sends `text`, or returns it for a command's reply, as `voice` says. */
export async function say(ctx: Ctx, voice: Voice, to: Origin, text: string): Promise<string[]> {
  if (voice !== "send") return [text];
  await send(ctx, to, text);
  return [];
}

/** Gives the requester news that they did not just ask for. */
export async function notify(ctx: Ctx, repair: Repair, text: string): Promise<void> {
  if (repair.reachable) return send(ctx, repair.origin, text);
  await changeRepair(ctx, repair.id, (each) => {
    each.unread = text;
  });
}

/** Names a question, or one message of a diff, so that its receipt finds the repair again. */
export function outboxKey({ id, round }: Repair, part: number | "question"): string {
  return `${id}:${round}:${part}`;
}

/** Takes the repair's question or diff out of the outbox, if it has not gone yet. */
export async function withdrawMessages(ctx: Ctx, repair: Repair): Promise<void> {
  if (isAsking(repair)) await ctx.outbox.cancel(outboxKey(repair, "question"));
  if (!isProposed(repair)) return;
  for (const part of repair.diff?.keys() ?? []) await ctx.outbox.cancel(outboxKey(repair, part));
}

/** A failure's message, fit to stand in a chat. */
export function reasonOf(error: unknown): string {
  return inlineText(errorMessage(error), 400) || "no reason was given";
}

/** Telegram numbers its groups below zero, which decides where the host has not said. */
export async function isPrivateChat(ctx: Ctx, chat: Origin): Promise<boolean> {
  return (await ctx.turns.isPrivate(chat)) ?? !chat.chat_id?.startsWith("-");
}

export function hasThumb({ emojis }: Reaction, thumb: "👍" | "👎"): boolean {
  // A variation selector or a skin tone may follow.
  return emojis.some((emoji) => emoji.startsWith(thumb));
}
