import { type HookEvent, isRecord } from "@hermes/plugin-sdk";

export type SpeechFault = "silent" | "failed";

export interface TypedMessage {
  text: string;
  messageId: string | undefined;
}

/** What the user said and typed in one turn. */
export interface TurnText {
  /** The transcripts that have words. */
  clips: string[];
  faults: SpeechFault[];
  /** The typed text or caption, whole and as the messages that make it up. */
  rest: string;
  typed: TypedMessage[];
  /** All of it, for a message that only looks like a transcript. */
  body: string;
  /** What was added after the turn began, oldest first. */
  additions: TypedMessage[];
}

type TurnEvent = Pick<HookEvent<"pre_llm_call">, "user_message" | "user_input">;

/** Whisper marks a recording without speech as `[BLANK_AUDIO]`, `(silence)` or a lone dot. */
export function isSilence(transcript: string): boolean {
  return !/[\p{L}\p{N}]/u.test(transcript.replace(/\[[^\][]{0,40}\]|\([^()]{0,40}\)/g, ""));
}

/** A host without `user_input` gives any transcript in double quotes, and then the typed text. */
function plainInput(body: string): NonNullable<TurnEvent["user_input"]> {
  const clips = [...body.matchAll(/"([\s\S]*?)"(?:\n\n|$)/gy)];
  const text = body.slice(clips.reduce((length, [clip]) => length + clip.length, 0));
  const transcripts = clips.map(([, words = ""]) => words.trim());
  return { body, transcripts, text, messages: text ? [{ text }] : [] };
}

function typedMessages(list: unknown[] = []): TypedMessage[] {
  return list.filter(isRecord).map(({ text, message_id }) => ({
    text: String(text),
    messageId: typeof message_id === "string" ? message_id : undefined,
  }));
}

export function readTurnText({ user_message = "", user_input }: TurnEvent): TurnText {
  const input = user_input ?? plainInput(user_message);
  const { transcripts = [], failed_transcripts = 0, text = "", body = text } = input;
  return {
    clips: transcripts.filter((transcript) => !isSilence(transcript)),
    faults: [
      ...Array<SpeechFault>(failed_transcripts).fill("failed"),
      ...transcripts.filter(isSilence).map((): SpeechFault => "silent"),
    ],
    rest: text,
    typed: typedMessages(input.messages),
    body,
    additions: typedMessages(input.additions),
  };
}
