// Messages as they arrive, before the agent has them.
import { errorMessage, type HookEvent, type Verdicts } from "@hermes/plugin-sdk";
import { type Sorted, sortTyped } from "./batch.ts";
import { finish, finishLater } from "./finish.ts";
import { chatOf, live, runningTurn } from "./live.ts";
import { digest } from "./note-file.ts";
import { activePresets, presetNamed } from "./presets.ts";
import { TAG, turnInstruction } from "./prompts.ts";
import { CHAT, EMPTY_MEMO, notify, SPEECH_FAULTS } from "./report.ts";
import { rescue } from "./rescue.ts";
import { speechPrompt, transcribe } from "./speech.ts";
import { change, type DecidingContext, hasMessage, type MemoContext, record } from "./store.ts";
import { recognise } from "./trigger.ts";
import { isSilence } from "./turn-text.ts";

/** Inside the 25 s for which the host waits for the verdict. */
const SPEECH_PATIENCE_SECONDS = 22;
const MOST_RECORDINGS = 10;

type Payload = HookEvent<"pre_gateway_dispatch">;
type Message = NonNullable<Payload["event"]>;
type Verdict = Verdicts["pre_gateway_dispatch"];

const CONSUMED: Verdict = { action: "skip", reason: "voice-memo" };

function recordingsOf({ message_type, media_urls = [], media_types = [] }: Message): string[] {
  if (message_type !== "voice" && message_type !== "audio") return [];
  return media_urls.filter((_, index) => !/^(image|video)\//.test(media_types[index] ?? ""));
}

/** The transcripts, or `undefined` after telling the user why there are none. */
async function listen(ctx: DecidingContext, message: Message): Promise<string[] | undefined> {
  ctx.stepAside();
  const patience = new AbortController();
  const cancel = ctx.after(SPEECH_PATIENCE_SECONDS, () => patience.abort());
  ctx.signal.addEventListener("abort", () => patience.abort());
  try {
    const key = ctx.secrets.VOICE_MEMO_STT_KEY;
    const heard: string[] = [];
    for (const file of recordingsOf(message)) {
      heard.push(await transcribe(file, ctx.settings, key, patience.signal));
    }
    ctx.notice("speech", undefined);
    const spoken = heard.filter((transcript) => !isSilence(transcript));
    if (spoken.length > 0) return spoken;
    await notify(ctx, SPEECH_FAULTS.silent, message.message_id);
  } catch (error) {
    ctx.notice("speech", `Early transcription failed: ${errorMessage(error)}`);
    const text = `voice-memo could not transcribe that recording, so it goes to the agent as it is: ${CHAT.inline(errorMessage(error))}`;
    await notify(ctx, text, message.message_id);
  } finally {
    cancel();
  }
  return undefined;
}

/** What was said: by the host's transcripts if it has them, or else by the endpoint if it may be asked. */
async function hear(
  ctx: DecidingContext,
  message: Message,
  given: string[] | undefined,
): Promise<string[] | undefined> {
  const { voiceNotes } = chatOf(ctx);
  // Hermes can dispatch a message again after it has waited behind a turn.
  const earlier = voiceNotes.findIndex(
    ({ messageId }) => !!messageId && messageId === message.message_id,
  );
  if (earlier >= 0) voiceNotes.splice(earlier, 1);
  const spoken = given?.filter((transcript) => !isSilence(transcript));
  if (spoken) return spoken.length > 0 ? spoken.map((transcript) => transcript.trim()) : undefined;
  const mayListen = ctx.settings.stt_url !== "" && ctx.host.has("patient_dispatch");
  const isNew = earlier < 0 && recordingsOf(message).length <= MOST_RECORDINGS;
  return mayListen && isNew ? listen(ctx, message) : undefined;
}

/** A trigger in the caption or in the first recording makes a memo of all that follows it. */
function sortSpoken(ctx: MemoContext, transcripts: string[], caption: string): Sorted {
  const presets = activePresets(ctx.settings.presets);
  const parts: string[] = recognise(caption, "typed", presets) ? [caption] : [];
  const captioned = parts.length > 0;
  for (const [index, transcript] of transcripts.entries()) {
    // The first recording belongs to its caption, even if it says the trigger again.
    const opens = index === 0 ? !captioned : recognise(transcript, "spoken", presets);
    if (opens) parts.push(transcript);
    else parts[parts.length - 1] += `\n\n${transcript}`;
  }
  if (!captioned && caption !== "") parts[parts.length - 1] += `\n\n${caption}`;
  const memos = parts.map((part) => recognise(part, "spoken", presets));
  // If the first recording is not a memo, the host must hear them all; its turn will find the rest.
  return { memos: memos[0] ? memos.filter((memo) => memo !== undefined) : [], other: "" };
}

/** Remembers enough of a passing message to tell, in its turn, what was spoken and what typed. */
function letPass(ctx: MemoContext, { text = "", message_type, message_id }: Message): undefined {
  const chat = chatOf(ctx);
  if (message_type === "voice") {
    chat.voiceNotes.push({ messageId: message_id, caption: digest(text.trim()) });
    return;
  }
  if (text.startsWith('"')) chat.quoted.push(digest(text.trim()));
  const turn = runningTurn(ctx);
  if (turn) turn.mixed = true;
}

/** Takes the memos out of the host's hands, so that no turn is started or interrupted for them. */
function consume(ctx: DecidingContext, ids: number[], other: string): Verdict {
  ctx.afterVerdict(async (counted) => {
    finish(ctx, ids);
    if (!counted || ids.length === 0) return;
    await change(ctx, ({ memos }) => {
      for (const memo of memos) if (ids.includes(memo.id)) memo.expected = undefined;
    });
  });
  if (other.trim() === "") return CONSUMED;
  letPass(ctx, { text: other });
  return { action: "rewrite", text: other };
}

export async function onMessage(
  { event: message = {}, mid_turn, transcripts }: Payload,
  ctx: DecidingContext,
): Promise<Verdict | undefined> {
  const { text = "", message_id: messageId, media_urls: media = [] } = message;
  if (message.internal || text.startsWith("/") || text.startsWith(TAG)) return undefined;
  if (mid_turn) live(ctx).seesMidTurn = true;
  const recordings = recordingsOf(message).length;
  const isRepeat = (): Promise<boolean> =>
    ctx.state.read().then(
      (state) => hasMessage(state, ctx.origin, messageId),
      () => false,
    );
  if (recordings > 0 && (await isRepeat())) return CONSUMED;

  const heard = recordings > 0 ? await hear(ctx, message, transcripts) : undefined;
  const sorted = heard
    ? sortSpoken(ctx, heard, text)
    : sortTyped(text, message.first_message_lines, activePresets(ctx.settings.presets));
  if (sorted.memos.length === 0) return letPass(ctx, message);

  // An attachment that only the host can read is part of the memo, so it needs a turn.
  const needsTurn = !heard && media.length > 0;
  const memos = sorted.memos.filter(({ empty }) => !empty || needsTurn);
  if (memos.length < sorted.memos.length) await notify(ctx, EMPTY_MEMO, messageId);
  let ids: number[];
  try {
    ids = await record(ctx, memos, { messageId, expected: true });
  } catch (error) {
    for (const memo of memos) await rescue(ctx, memo, error, messageId);
    return consume(ctx, [], sorted.other);
  }

  const [id] = ids;
  const [memo] = memos;
  if (id === undefined || !memo) return consume(ctx, [], memos.length > 0 ? "" : sorted.other);
  const isAlone = ids.length === 1 && sorted.other === "";
  const isIdle = !mid_turn && !runningTurn(ctx);
  const wantsTurn = !heard && isIdle && ctx.settings.agent_turn;
  if (!isAlone || !(needsTurn || wantsTurn)) return consume(ctx, ids, sorted.other);
  finishLater(ctx, ids);
  const instruction = turnInstruction(id, presetNamed(ctx.settings.presets, memo.preset));
  return { action: "rewrite", text: `${instruction}\n\n${memo.text}` };
}

export function onTranscription(
  { prompt }: HookEvent<"pre_transcription">,
  { settings: { glossary } }: MemoContext,
): Verdicts["pre_transcription"] | undefined {
  return glossary.length > 0 ? { prompt: speechPrompt(glossary, prompt) } : undefined;
}
