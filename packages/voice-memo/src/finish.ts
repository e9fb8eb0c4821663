// Takes a stored memo to a note. Each step is recorded, so any process can pick it up.
import { errorMessage } from "@hermes/plugin-sdk";
import { checkDraft } from "./check.ts";
import { type Draft, NO_DRAFT, parseDraft } from "./draft.ts";
import { live } from "./live.ts";
import { fileStem, localTime, renderNote, titleOf } from "./note.ts";
import { createNote, digest, notesFolder, removeUnedited } from "./note-file.ts";
import { presetNamed } from "./presets.ts";
import { draftingInstructions } from "./prompts.ts";
import { CHAT, describeMemo } from "./report.ts";
import {
  change,
  changeMemo,
  findMemo,
  isUnfinished,
  type Memo,
  type MemoContext,
} from "./store.ts";

const MODEL_TIMEOUT_SECONDS = 90;
/** Inside the 25 s for which a host waits for a reply. */
const REPLY_PATIENCE_SECONDS = 20;
/** A turn can die without a word, so no memo waits for one longer than this. */
const TURN_PATIENCE_SECONDS = 120;

type Drafted = Pick<Memo, "draft" | "faults" | "problem">;

function askModel(ctx: MemoContext, instructions: string, input: string): Promise<string> {
  const shared = live(ctx);
  const request = { instructions, input, timeoutSeconds: MODEL_TIMEOUT_SECONDS };
  const answer = shared.modelLine.then(() => ctx.model.text({ ...request, purpose: "voice-memo" }));
  shared.modelLine = answer.catch(() => undefined);
  return answer;
}

/** The best draft from two attempts at most. The turn's reply, if there is one, is the first. */
async function draftNote(ctx: MemoContext, memo: Memo, reply?: string): Promise<Drafted> {
  const { text = "" } = memo;
  const preset = presetNamed(ctx.settings.presets, memo.preset);
  const source = [text, ...ctx.settings.glossary].join("\n");
  let best: { draft: Draft; faults: string[] } | undefined;
  let problem = "the model did not write a note";
  for (const given of [reply, undefined]) {
    try {
      const instructions = draftingInstructions(preset, best?.faults ?? []);
      const draft = parseDraft(given ?? (await askModel(ctx, instructions, text)), preset);
      if (!draft) continue;
      const faults = checkDraft(draft, source, preset);
      if (!best || faults.length < best.faults.length) best = { draft, faults };
      if (faults.length === 0) break;
    } catch (error) {
      problem = errorMessage(error).slice(0, 300);
      break;
    }
  }
  return best ? { ...best, problem: undefined } : { draft: NO_DRAFT, faults: [], problem };
}

export function timeOf(ctx: MemoContext, { at }: { at: number }): string {
  return localTime(at, ctx.settings.time_zone || ctx.timeZone);
}

async function writeNote(ctx: MemoContext, memo: Memo): Promise<void> {
  const { id, text = "", draft = NO_DRAFT, note: earlier } = memo;
  const time = timeOf(ctx, memo);
  const title = titleOf(draft, text);
  const preset = presetNamed(ctx.settings.presets, memo.preset);
  const content = renderNote({ id, time, text, draft, preset });
  try {
    const folder = notesFolder(ctx.settings.folder, ctx);
    const file = await createNote(folder, fileStem(time, title), content);
    memo.note = { file, title, digest: digest(content) };
  } catch (error) {
    memo.status = "failed";
    memo.problem = errorMessage(error);
    const advice = "The memos are kept: fix that or the folder setting, then send /memo retry.";
    ctx.notice("folder", `Notes cannot be written. ${advice} The cause: ${memo.problem}`);
    return;
  }
  ctx.notice("folder", undefined);
  if (earlier && earlier.file !== memo.note.file) {
    await removeUnedited(earlier.file, earlier.digest).catch((error) =>
      ctx.log.warn(errorMessage(error)),
    );
  }
  memo.status = draft.sections.length > 0 ? "saved" : "verbatim";
  memo.draft = undefined;
  if (memo.status === "saved") memo.text = undefined;
}

async function save(ctx: MemoContext, id: number, reply?: string): Promise<void> {
  const waiting = await findMemo(ctx, id);
  if (waiting?.status !== "waiting") return;
  if (!waiting.draft) {
    const drafted = await draftNote(ctx, waiting, reply);
    // Stored before the file, so that a second run after a crash writes the very same note.
    await changeMemo(ctx, id, (memo) => {
      if (memo.status === "waiting" && !memo.draft) Object.assign(memo, drafted);
    });
  }
  await changeMemo(ctx, id, (memo) =>
    memo.status === "waiting" ? writeNote(ctx, memo) : undefined,
  );
}

function saveOnce(ctx: MemoContext, id: number, reply?: string): Promise<void> {
  const { jobs } = live(ctx);
  const job = jobs.get(id) ?? save(ctx, id, reply).finally(() => jobs.delete(id));
  jobs.set(id, job);
  return job;
}

export async function markTold(
  ctx: MemoContext,
  ids: readonly number[],
  told = true,
): Promise<void> {
  await change(ctx, ({ memos }) => {
    for (const memo of memos) if (ids.includes(memo.id)) memo.told = told;
  });
  await settleResumeMark(ctx);
}

/** A change that alters nothing clears the mark, if no memo is unfinished. */
export function settleResumeMark(ctx: MemoContext): Promise<void> {
  return change(ctx, () => undefined);
}

async function tell(ctx: MemoContext, id: number): Promise<void> {
  await changeMemo(ctx, id, async (memo) => {
    if (memo.told || memo.status === "waiting") return;
    const { to, message_id: replyTo } = memo;
    const text = (await describeMemo(memo, CHAT)).join("\n\n");
    if (to) await ctx.outbox.add({ to, text, replyTo, key: `memo-${id}` });
    memo.told = true;
  });
  await settleResumeMark(ctx);
}

/** Saves memos in the background and sends each outcome. Asking twice does no harm. */
export function finish(ctx: MemoContext, ids: readonly number[], reply?: string): void {
  for (const id of ids) {
    ctx.background(async () => {
      await saveOnce(ctx, id, reply);
      await tell(ctx, id);
    });
  }
}

/** Finishes memos that were left to a turn, if the turn has not done so by then. */
export function finishLater(
  ctx: MemoContext,
  ids: readonly number[],
  seconds = TURN_PATIENCE_SECONDS,
): void {
  if (ids.length > 0) ctx.after(seconds, () => finish(ctx, ids));
}

/** Saves memos for a reply that is being waited for. Those that take too long come back `waiting`. */
export async function saveForReply(
  ctx: MemoContext,
  ids: readonly number[],
  reply?: string,
): Promise<Memo[]> {
  await new Promise((resolve, reject) => {
    const cancel = ctx.after(REPLY_PATIENCE_SECONDS, () => resolve(undefined));
    Promise.all(ids.map((id) => saveOnce(ctx, id, reply)))
      .then(resolve, reject)
      .finally(cancel);
  });
  return (await ctx.state.read()).memos.filter(({ id }) => ids.includes(id));
}

/** Finishes what an earlier process left. */
export async function resume(ctx: MemoContext): Promise<void> {
  if (!ctx.host.has("resident")) return;
  const { memos } = await ctx.state.read();
  if (memos.length === 0) return;
  const left = memos.filter(isUnfinished).map(({ id }) => id);
  if (left.length > 0) finish(ctx, left);
  else await settleResumeMark(ctx);
}
