import {
  type Address,
  type Context,
  type DecisionExtras,
  type Origin,
  PluginError,
  type StateDefinition,
} from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { draftSchema } from "./draft.ts";
import { digest } from "./note-file.ts";
import type { Settings } from "./settings.ts";
import type { Found } from "./trigger.ts";

const LONGEST_MEMO_CHARS = 100_000;
const MOST_SAVED_ENTRIES = 500;

const sourceSchema = z.object({
  to: z
    .object({ platform: z.string(), chat_id: z.string(), thread_id: z.string().optional() })
    .optional(),
  /** A user id. Absent if the host gave none, and in memos stored by 0.1.0. */
  author: z.string().optional(),
});

const memoSchema = z.object({
  id: z.number().int(),
  at: z.number(),
  kind: z.enum(["typed", "spoken"]),
  preset: z.string(),
  ...sourceSchema.shape,
  message_id: z.string().optional(),
  turn_id: z.string().optional(),
  /** `verbatim` has a note without a summary, and `failed` has no note. Both can be retried. */
  status: z.enum(["waiting", "saved", "verbatim", "failed"]),
  /** Kept here until a structured note holds it. */
  text: z.string().optional(),
  /** The digest of the text, while its message may still turn up as a turn. */
  expected: z.string().optional(),
  draft: draftSchema.optional(),
  faults: z.array(z.string()).optional(),
  problem: z.string().optional(),
  note: z.object({ file: z.string(), title: z.string(), digest: z.string() }).optional(),
  /** The user has been given the outcome. */
  told: z.boolean(),
});

const stateSchema = z.object({
  last_id: z.number().int(),
  memos: z.array(memoSchema),
  /** Whose the notes are that have left `memos`, so that a search still finds them. */
  older: z.array(sourceSchema.extend({ files: z.array(z.string()) })).optional(),
});

export type Source = z.infer<typeof sourceSchema>;
export type Memo = z.infer<typeof memoSchema>;
export type State = z.infer<typeof stateSchema>;

export type MemoContext = Context<{
  needs: "send" | "model";
  settings: Settings;
  state: State;
  secrets: "VOICE_MEMO_STT_KEY";
}>;

export type DecidingContext = MemoContext & DecisionExtras;

export const stateDefinition: StateDefinition<State> = {
  version: 1,
  schema: stateSchema,
  initial: () => ({ last_id: 0, memos: [] }),
};

export function addressOf({ platform, chat_id, thread_id }: Origin): Memo["to"] {
  return platform && chat_id ? { platform, chat_id, thread_id: thread_id || undefined } : undefined;
}

export function isFromChat({ to }: Source, origin: Origin | Address): boolean {
  const here = addressOf(origin);
  return to?.platform === here?.platform && to?.chat_id === here?.chat_id;
}

export function isUnfinished({ status, told }: Memo): boolean {
  return status === "waiting" || !told;
}

/** Changes the memos, and asks to be started again for as long as one is unfinished. */
export async function change<Result>(
  ctx: MemoContext,
  alter: (state: State) => Result | Promise<Result>,
): Promise<Result> {
  return ctx.state.update(async (state) => {
    const wasUnfinished = state.memos.some(isUnfinished);
    const result = await alter(state);
    // The mark outlives the last unfinished memo by one write, so a kill in between loses nothing.
    ctx.resumeAfterRestart(wasUnfinished || state.memos.some(isUnfinished));
    return result;
  });
}

/** Changes one memo, unless it has been discarded. */
export function changeMemo(
  ctx: MemoContext,
  id: number,
  alter: (memo: Memo) => void | Promise<void>,
): Promise<void> {
  return change(ctx, async ({ memos }) => {
    const memo = memos.find((each) => each.id === id);
    if (memo) await alter(memo);
  });
}

export async function findMemo(ctx: MemoContext, id: number): Promise<Memo | undefined> {
  return (await ctx.state.read()).memos.find((memo) => memo.id === id);
}

export function hasMessage(state: State, origin: Origin, messageId: string | undefined): boolean {
  return (
    !!messageId &&
    state.memos.some((memo) => memo.message_id === messageId && isFromChat(memo, origin))
  );
}

function retireOldest(state: State): void {
  const done = state.memos.filter((memo) => memo.status === "saved" && memo.told);
  const retired = new Set(done.slice(0, -MOST_SAVED_ENTRIES));
  state.memos = state.memos.filter((memo) => !retired.has(memo));
  for (const { to, author, note } of retired) {
    if (!note) continue;
    state.older ??= [];
    const group = state.older.find((it) => it.author === author && isFromChat(it, to ?? {}));
    if (group) group.files.push(note.file);
    else state.older.push({ to, author, files: [note.file] });
  }
}

export interface Arrival {
  messageId?: string | undefined;
  turnId?: string | undefined;
  /** The message has yet to reach the agent. */
  expected?: boolean;
}

/** Puts a message's memos on disk and returns their ids: none if that message is already there. */
export async function record(
  ctx: MemoContext,
  found: readonly Found[],
  { messageId, turnId, expected }: Arrival,
): Promise<number[]> {
  if (found.some(({ text }) => text.length > LONGEST_MEMO_CHARS)) {
    throw new PluginError("usage", "it is over 100,000 characters; send it in parts");
  }
  const ids = await change(ctx, (state) => {
    if (hasMessage(state, ctx.origin, messageId)) return [];
    retireOldest(state);
    return found.map(({ kind, preset, text }) => {
      state.memos.push({
        id: ++state.last_id,
        at: ctx.at,
        kind,
        preset,
        text,
        to: addressOf(ctx.origin),
        author: ctx.origin.user_id || undefined,
        message_id: messageId,
        turn_id: turnId,
        expected: expected ? digest(text) : undefined,
        status: "waiting",
        told: false,
      });
      return state.last_id;
    });
  });
  ctx.notice("unlisted", undefined);
  return ids;
}
