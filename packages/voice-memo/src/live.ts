// What is known only while the process runs. Losing it loses no memo.
import { perLoad } from "@hermes/plugin-sdk";
import type { MemoContext } from "./store.ts";

const MOST_ENTRIES = 200;

export interface Turn {
  id: string | undefined;
  chat: string;
  running: boolean;
  /** The memos whose notes will be this turn's reply. */
  memos: number[];
  /** The turn holds a memo, so the memory tool stays out. */
  guarded: boolean;
  /** The user also said something else, so the agent's own reply must stand. */
  mixed: boolean;
  /** The notes went into the reply. */
  replied: boolean;
  /** How many mid-turn additions to its message have been read. */
  correctionsRead: number;
  /** The digest of its transcripts. */
  heard: string | undefined;
  interrupted: boolean;
}

export interface VoiceNote {
  messageId: string | undefined;
  /** The digest of its caption. */
  caption: string;
}

export interface Chat {
  /** Voice notes that went on to the host and have not shown up in a turn. */
  voiceNotes: VoiceNote[];
  /** The digests of typed messages that look like a transcript. */
  quoted: string[];
}

export interface Live {
  /** Each session's latest turn. */
  turns: Map<string, Turn>;
  chats: Map<string, Chat>;
  jobs: Map<number, Promise<void>>;
  /** The end of the line for the model: a local one serves a call at a time. */
  modelLine: Promise<unknown>;
  /** The host has shown a message that was sent mid-turn, so `voiceNotes` is complete. */
  seesMidTurn: boolean;
}

export const live = perLoad<Live>(() => ({
  turns: new Map(),
  chats: new Map(),
  jobs: new Map(),
  modelLine: Promise.resolve(),
  seesMidTurn: false,
}));

/** Sets an entry, dropping the stalest when there are too many. */
export function keep<Value>(map: Map<string, Value>, key: string, value: Value): Value {
  map.delete(key);
  map.set(key, value);
  for (const stalest of [...map.keys()].slice(0, -MOST_ENTRIES)) map.delete(stalest);
  return value;
}

export function chatKey({ origin }: MemoContext): string {
  return JSON.stringify([origin.platform, origin.chat_id, origin.thread_id || "", origin.user_id]);
}

export function chatOf(ctx: MemoContext): Chat {
  const { chats } = live(ctx);
  const chat = chats.get(chatKey(ctx)) ?? { voiceNotes: [], quoted: [] };
  for (const list of [chat.voiceNotes, chat.quoted]) list.splice(0, list.length - MOST_ENTRIES);
  return keep(chats, chatKey(ctx), chat);
}

export function runningTurn(ctx: MemoContext): Turn | undefined {
  const chat = chatKey(ctx);
  return [...live(ctx).turns.values()].findLast((turn) => turn.running && turn.chat === chat);
}
