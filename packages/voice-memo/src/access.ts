// Whose a memo is, and where it may be shown.
import type { Origin } from "@hermes/plugin-sdk";
import { addressOf, isFromChat, type MemoContext, type Source } from "./store.ts";

/** Whoever asks for memos. */
export interface Reader {
  origin: Origin;
  isOwner: boolean;
  /** The terminal of the home, which can read its files anyway. */
  isTerminal: boolean;
}

export async function readerOf(ctx: MemoContext, isInChat: boolean): Promise<Reader> {
  const { origin } = ctx;
  const isTerminal = !addressOf(origin) && !isInChat;
  return { origin, isTerminal, isOwner: isTerminal || (await ctx.owners.includes()) };
}

export function isDirectChat({ chat_type, chat_id, user_id }: Origin): boolean {
  return chat_type === "dm" || (!!user_id && chat_id === user_id);
}

/**
 * A memo is shown to its author, in the chat that it came from and in their direct chat. One that
 * was stored without an author is shown in its own chat, where its note was posted. One from no
 * chat, as a terminal's is, is an owner's.
 */
export function mayRead(source: Source, { origin, isTerminal, isOwner }: Reader): boolean {
  if (isTerminal) return true;
  if (source.author === undefined) return isFromChat(source, origin) && (isOwner || !!source.to);
  const isPrivate = isDirectChat(origin) && source.to?.platform === origin.platform;
  return source.author === origin.user_id && (isPrivate || isFromChat(source, origin));
}

/** In a group, a memo without an author could be anyone's, so only an owner may delete it. */
export function mayDiscard(source: Source, reader: Reader): boolean {
  const isSurelyOwn = source.author !== undefined || isDirectChat(reader.origin);
  return mayRead(source, reader) && (isSurelyOwn || reader.isOwner);
}
