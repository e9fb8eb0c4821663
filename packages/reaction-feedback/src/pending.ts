import type { StateDefinition } from "@hermes/plugin-sdk";
import { cutText, singleLine } from "@hermes/plugin-sdk";
import type { Reaction } from "@hermes/plugin-sdk/turns";
import * as z from "@hermes/plugin-sdk/zod";

const MOST_PER_CHAT = 20;
const MOST_CHATS = 256;
const KEEP_SECONDS = 48 * 3600;
const MOST_EMOJIS = 4;
const LONGEST_EMOJI = 16;

const pending = z.object({
  chat: z.string(),
  message_id: z.string(),
  /** Who reacted, in a group. */
  user_id: z.string().optional(),
  session_id: z.string(),
  /** The user's message that the reply answered. */
  request_id: z.string().optional(),
  emojis: z.array(z.string()),
  custom: z.number(),
  /** It may be on a scheduled post instead. */
  doubtful: z.boolean().optional(),
  at: z.number(),
  /** The agent has been told. It is kept so that a second delivery is not news. */
  told: z.boolean().optional(),
});

export type Pending = z.infer<typeof pending>;

export interface State {
  reactions: Pending[];
}

export const state: StateDefinition<State> = {
  version: 1,
  schema: z.object({ reactions: z.array(pending) }),
  initial: () => ({ reactions: [] }),
  frozenItems: true,
};

export function isFresh({ at }: Pending, now: number): boolean {
  return now - at < KEEP_SECONDS;
}

export function isSameTarget(one: Pending, other: Pending): boolean {
  return (
    one.chat === other.chat && one.message_id === other.message_id && one.user_id === other.user_id
  );
}

export function isSameReaction(one: Pending, other: Pending): boolean {
  return (
    isSameTarget(one, other) &&
    one.custom === other.custom &&
    one.emojis.join() === other.emojis.join()
  );
}

export function keptEmojis({ emojis }: Reaction): string[] {
  const clean = emojis
    .slice(0, MOST_EMOJIS)
    .map((each) => cutText(singleLine(each), LONGEST_EMOJI));
  return clean.filter((each) => each !== "");
}

/** The list after a reaction was added, changed or cleared, within its bounds. */
export function withReaction(list: readonly Pending[], next: Pending): Pending[] {
  const fresh = list.filter((each) => isFresh(each, next.at));
  if (fresh.some((each) => isSameReaction(each, next))) return fresh;
  const changed = fresh.filter((each) => !isSameTarget(each, next));
  if (next.emojis.length + next.custom > 0) changed.push(next);
  const counts = new Map<string, number>();
  const newestFirst = changed.toReversed().filter(({ chat }) => {
    if (!counts.has(chat) && counts.size >= MOST_CHATS) return false;
    const count = (counts.get(chat) ?? 0) + 1;
    counts.set(chat, count);
    return count <= MOST_PER_CHAT;
  });
  return newestFirst.reverse();
}
