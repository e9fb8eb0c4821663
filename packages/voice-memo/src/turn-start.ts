// Finds the memos in a turn: the one that was rewritten for it, and any that only show up now.
import type { HookEvent, Verdicts } from "@hermes/plugin-sdk";
import { finish, finishLater } from "./finish.ts";
import { chatKey, chatOf, keep, live, type Turn } from "./live.ts";
import { digest } from "./note-file.ts";
import { activePresets, presetNamed } from "./presets.ts";
import { EARLIER_MEMO_SAVED, SAVED_ELSEWHERE, taggedMemo, turnInstruction } from "./prompts.ts";
import { EMPTY_MEMO, notify, SPEECH_FAULTS } from "./report.ts";
import { rescue } from "./rescue.ts";
import { change, isFromChat, type Memo, type MemoContext, record } from "./store.ts";
import { type Found, recognise } from "./trigger.ts";
import { readTurnText, type TurnText, type TypedMessage } from "./turn-text.ts";

const EXPECT_SECONDS = 600;
const RESUME_SECONDS = 3600;
/** Turns whose text no person sent. */
const AUTOMATIC = ["subagent", "cron", "webhook"];
/** Where no voice notes arrive, so that quotes are only quotes. */
const TERMINALS = ["cli", "tui"];

interface Sighting {
  found: Found | undefined;
  messageId?: string | undefined;
}

/** Hands a memo that was stored on arrival to the turn that its message has become. */
function adopt(
  ctx: MemoContext,
  turn: Turn,
  fits: (memo: Memo) => boolean,
  transcripts: readonly string[] = [],
): Promise<number | undefined> {
  return change(ctx, ({ memos }) => {
    const memo = memos.find((each) => each.expected && isFromChat(each, ctx.origin) && fits(each));
    if (!memo) return undefined;
    memo.expected = undefined;
    memo.turn_id = turn.id;
    if (transcripts.length === 0) return memo.id;
    // The caption may have been saved alone, if its recording was slow to get a turn.
    if (memo.status !== "waiting") Object.assign(memo, { status: "waiting", told: false });
    memo.text = [...(memo.text === undefined ? [] : [memo.text]), ...transcripts].join("\n\n");
    if (memo.text === transcripts.join("\n\n")) memo.note = undefined;
    memo.draft = undefined;
    return memo.id;
  });
}

/** Stores what was sighted, unless it was stored on arrival. Returns the memos' ids. */
async function store(ctx: MemoContext, turn: Turn, sightings: Sighting[]): Promise<number[]> {
  const ids: number[] = [];
  for (const { found, messageId } of sightings) {
    turn.mixed ||= !found;
    if (!found) continue;
    turn.guarded = true;
    if (found.empty) {
      await notify(ctx, EMPTY_MEMO, messageId);
      continue;
    }
    const isSame = (memo: Memo): boolean =>
      ctx.at - memo.at < EXPECT_SECONDS && memo.expected === digest(found.text);
    try {
      const known = await adopt(ctx, turn, isSame);
      ids.push(...(known ? [known] : await record(ctx, [found], { messageId, turnId: turn.id })));
    } catch (error) {
      await rescue(ctx, found, error, messageId);
    }
  }
  return ids;
}

/** The turn's text with quotes taken for speech only where they are. */
function readTurn(ctx: MemoContext, text: TurnText, platform: string): TurnText {
  const { quoted } = chatOf(ctx);
  const typedAt = quoted.indexOf(digest(text.body.trim()));
  if (typedAt >= 0) quoted.splice(typedAt, 1);
  const isTyped = typedAt >= 0 || TERMINALS.includes(platform);
  if (!isTyped || text.clips.length + text.faults.length === 0) return text;
  const typed = [{ text: text.body, messageId: undefined }];
  return { ...text, clips: [], faults: [], rest: text.body, typed };
}

function sight(ctx: MemoContext, { clips, faults, rest, typed }: TurnText): Sighting[] {
  const presets = activePresets(ctx.settings.presets);
  const voiceNotes = chatOf(ctx).voiceNotes.splice(0, clips.length + faults.length);
  const isCaption =
    rest !== "" && voiceNotes.some(({ caption }) => caption === digest(rest.trim()));
  const sightings: Sighting[] = clips.map((clip, index) => {
    const isLast = index === clips.length - 1;
    // A follow-up turn keeps the earlier message's id, so the id counts only when both agree.
    const { messageId } = voiceNotes[index] ?? {};
    return {
      found: recognise(isLast && isCaption ? `${clip}\n\n${rest}` : clip, "spoken", presets),
      messageId: messageId === ctx.origin.message_id ? messageId : undefined,
    };
  });
  if (isCaption && sightings.at(-1)?.found) return sightings;
  return [...sightings, ...sightTyped(ctx, typed)];
}

function sightTyped(ctx: MemoContext, typed: TypedMessage[]): Sighting[] {
  const presets = activePresets(ctx.settings.presets);
  return typed.map(({ text, messageId }) => ({
    found: recognise(text, "typed", presets),
    messageId,
  }));
}

async function findMemos(
  ctx: MemoContext,
  turn: Turn,
  text: TurnText,
  earlier: Turn | undefined,
): Promise<string | undefined> {
  const tagged = taggedMemo(text.rest);
  const id = tagged && (await adopt(ctx, turn, (memo) => memo.id === tagged, text.clips));
  if (id) {
    chatOf(ctx).voiceNotes.splice(0, text.clips.length + text.faults.length);
    Object.assign(turn, { memos: [id], guarded: true });
    return undefined;
  }
  // When a voice note interrupts its own turn, Hermes runs the same transcript again.
  const isReplay =
    earlier?.interrupted &&
    turn.heard !== undefined &&
    turn.heard === earlier.heard &&
    chatOf(ctx).voiceNotes.length === 0 &&
    live(ctx).seesMidTurn;
  if (isReplay && earlier.guarded) {
    turn.guarded = true;
    return SAVED_ELSEWHERE;
  }
  const sightings = sight(ctx, text);
  const ids = await store(ctx, turn, sightings);
  const [only] = ids;
  const preset = sightings.find(({ found }) => found && !found.empty)?.found?.preset;
  if (only === undefined || preset === undefined) {
    // Hermes joins an unanswered message to the next one, instruction and all.
    return earlier?.memos.length && !earlier.replied ? EARLIER_MEMO_SAVED : undefined;
  }
  if (turn.mixed) finish(ctx, ids);
  else turn.memos = ids;
  finishLater(ctx, turn.memos);
  return turn.memos.length === 1
    ? turnInstruction(only, presetNamed(ctx.settings.presets, preset))
    : SAVED_ELSEWHERE;
}

export async function onTurnStart(
  event: HookEvent<"pre_llm_call">,
  ctx: MemoContext,
): Promise<Verdicts["pre_llm_call"] | undefined> {
  const { session_id = "", platform = "" } = event;
  const isReview = !!session_id && event.parent_session_id === session_id;
  if (isReview || AUTOMATIC.includes(platform)) return undefined;
  const { turns } = live(ctx);
  const earlier = turns.get(session_id);
  if (earlier?.running && !earlier.replied) finish(ctx, earlier.memos);
  const text = readTurn(ctx, readTurnText(event), platform);
  const turn = keep(turns, session_id, {
    id: event.turn_id,
    chat: chatKey(ctx),
    running: true,
    memos: [],
    guarded: false,
    mixed: false,
    replied: false,
    interrupted: false,
    correctionsRead: text.additions.length,
    heard: text.clips.length > 0 ? digest(text.clips.join("\n")) : undefined,
  });
  if (event.user_input?.is_resumption) {
    // The model may find an unanswered memo at the end of the history.
    const { memos } = await ctx.state.read();
    turn.guarded = memos.some(
      (memo) => memo.turn_id && isFromChat(memo, ctx.origin) && ctx.at - memo.at < RESUME_SECONDS,
    );
    return turn.guarded ? { context: EARLIER_MEMO_SAVED } : undefined;
  }
  const context = await findMemos(ctx, turn, text, earlier);
  for (const fault of new Set(text.faults)) await notify(ctx, SPEECH_FAULTS[fault]);
  return context === undefined ? undefined : { context };
}

/** Catches memos that were fed into a running turn without passing `pre_gateway_dispatch`. */
export async function onTurnText(
  event: HookEvent<"post_llm_call">,
  ctx: MemoContext,
): Promise<void> {
  const turn = live(ctx).turns.get(event.session_id ?? "");
  if (!turn || turn.id !== event.turn_id) return;
  const added = readTurnText(event).additions.slice(turn.correctionsRead);
  turn.correctionsRead += added.length;
  finish(ctx, await store(ctx, turn, sightTyped(ctx, added)));
}
