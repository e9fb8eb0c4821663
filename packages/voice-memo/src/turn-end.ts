// The rest of a memo's turn: the memory tool, the reply, and every way of not getting one.
import type { HookEvent, Verdicts } from "@hermes/plugin-sdk";
import { isOnlyOutline } from "./draft.ts";
import { finish, finishLater, markTold, saveForReply } from "./finish.ts";
import { live, type Turn } from "./live.ts";
import { MEMORY_BLOCKED } from "./prompts.ts";
import { CHAT, describeMemo } from "./report.ts";
import type { DecidingContext, MemoContext } from "./store.ts";

/** Long enough for a fallback provider to begin answering. */
const AFTER_ERROR_SECONDS = 5;

function turnOf(
  { session_id = "", turn_id }: { session_id?: string; turn_id?: string },
  ctx: MemoContext,
): Turn | undefined {
  const turn = live(ctx).turns.get(session_id);
  return !turn_id || !turn?.id || turn.id === turn_id ? turn : undefined;
}

export async function onMemoryTool(
  event: HookEvent<"pre_tool_call">,
  ctx: MemoContext,
): Promise<Verdicts["pre_tool_call"] | undefined> {
  const turn = turnOf(event, ctx);
  // A turn can outlive the process that saw it begin.
  const isGuarded = turn
    ? turn.running && turn.guarded
    : !!event.turn_id &&
      (await ctx.state.read()).memos.some(({ turn_id }) => turn_id === event.turn_id);
  return isGuarded ? { action: "block", message: MEMORY_BLOCKED } : undefined;
}

export async function onReply(
  event: HookEvent<"transform_llm_output">,
  ctx: DecidingContext,
): Promise<string | undefined> {
  const turn = turnOf(event, ctx);
  if (!turn?.running || turn.replied || turn.memos.length === 0) return undefined;
  const reply = turn.memos.length === 1 ? event.response_text : undefined;
  // The other message may have been queued instead, and then the reply is just the note.
  if (turn.mixed && !isOnlyOutline(event.response_text ?? "")) {
    finish(ctx, turn.memos, reply);
    return undefined;
  }
  ctx.stepAside();
  const memos = await saveForReply(ctx, turn.memos, reply);
  const shown = memos.filter(({ status }) => status !== "waiting").map(({ id }) => id);
  turn.replied = true;
  ctx.afterVerdict(async (counted) => {
    if (counted && !turn.interrupted) await markTold(ctx, shown);
    finish(ctx, turn.memos);
  });
  const reports = await Promise.all(
    memos.map((memo) =>
      memo.told && memo.status === "saved" ? `Memo ${memo.id} is saved.` : describeMemo(memo, CHAT),
    ),
  );
  return reports.flat().join("\n\n");
}

export async function onTurnEnd(
  event: HookEvent<"on_session_end">,
  ctx: MemoContext,
): Promise<void> {
  const turn = turnOf(event, ctx);
  if (!turn?.running) return;
  turn.running = false;
  turn.interrupted = event.interrupted === true;
  if (turn.replied && !turn.interrupted) return;
  // An interrupted turn's reply is never delivered.
  if (turn.replied) await markTold(ctx, turn.memos, false);
  finish(ctx, turn.memos);
}

/** After the last failed attempt Hermes may end the turn without another hook. */
export function onModelError(event: HookEvent<"api_request_error">, ctx: MemoContext): void {
  const { retryable, retry_count = 0, max_retries = Number.POSITIVE_INFINITY } = event;
  if (retryable !== false && retry_count + 1 < max_retries) return;
  finishLater(ctx, turnOf(event, ctx)?.memos ?? [], AFTER_ERROR_SECONDS);
}
