import { fencedBlocks, inlineText, type Origin, printableText } from "@hermes/plugin-sdk";
import type { Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { changeRepair } from "./store.ts";

/**
 * How a step answers. `send` goes through the outbox, which learns the ids of the messages. The
 * others come back from the step as a command's reply, in Markdown or for a terminal.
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

/** Says something in a step, and returns what is left for a command to reply. */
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

/** Names a question, or one message of a diff, in the outbox. */
export function outboxKey({ id, round }: Repair, part: number | "question"): string {
  return `${id}:${round}:${part}`;
}

/** Takes the repair's question or diff out of the outbox, if it has not gone yet. */
export async function withdrawMessages(ctx: Ctx, repair: Repair): Promise<void> {
  if (repair.question) await ctx.outbox.cancel(outboxKey(repair, "question"));
  for (const part of repair.diff?.keys() ?? []) await ctx.outbox.cancel(outboxKey(repair, part));
}
