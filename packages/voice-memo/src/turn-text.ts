// Reads what Hermes wraps around the user's words in `user_message`.

export type SpeechFault = "silent" | "failed";

export interface TurnText {
  /** The quoted transcripts that open the message, without their quotes. */
  clips: string[];
  faults: SpeechFault[];
  /** The typed text or caption. */
  rest: string;
  /** The whole message without Hermes' prefixes. */
  body: string;
}

export interface Interjection {
  text: string;
  messageId: string | undefined;
}

const PREFIXES = [
  /^\[System note: [^\n]*\]\n\n/,
  /^\[Triggering message id: [^\n]*\]\n\n/,
  /^\[Replying to[^:\n]*: "[\s\S]*?"\]\n\n/,
];
const SENDER = /^\[(?!voice[- ]m|The user sent)[^\]\n]{1,200}\] /;
const CLIP = /^"([\s\S]*?)"(?:\n\n|\n(?=\[User sent audio)|$)(?:\[User sent audio: [^\n]*\]\n*)?/;
const FAILED = /^\[voice message could not be transcribed[^\n]*\](?:\n\n|$)/;
const SILENT = /^\[The user sent a voice message but it came through empty[^\n]*\](?:\n\n|$)/;
const CORRECTION = /\n\n(?:User correction during the turn: |\[Additional user correction\]\n)/;
const ORIGIN = /(?:^|\n)Gateway message origin \(JSON data[^\n]*\n(\{[^\n]*\})\n[^\n]*\n\n/;

/** Whisper marks a recording without speech as `[BLANK_AUDIO]`, `(silence)` or a lone dot. */
export function isSilence(transcript: string): boolean {
  return !/[\p{L}\p{N}]/u.test(transcript.replace(/\[[^\][]{0,40}\]|\([^()]{0,40}\)/g, ""));
}

/** Whether Hermes started this turn by itself, to pick up one that a restart cut short. */
export function isResumption(message: string): boolean {
  return /^\[System note: The previous turn was interrupted[^\n]*\]$/.test(message);
}

export function readTurnText(message: string): TurnText {
  const unwrapped = PREFIXES.reduce((text, prefix) => text.replace(prefix, ""), message);
  const body = unwrapped.replace(SENDER, "");
  const text: TurnText = { clips: [], faults: [], rest: body, body };
  for (;;) {
    const failed = text.rest.match(FAILED);
    const found = failed ?? text.rest.match(SILENT) ?? text.rest.match(CLIP);
    if (!found) break;
    const transcript = found[1] ?? "";
    if (failed) text.faults.push("failed");
    else if (isSilence(transcript)) text.faults.push("silent");
    else text.clips.push(transcript.trim());
    text.rest = text.rest.slice(found[0].length);
  }
  // In a shared session the sender's name stands between the transcripts and the caption.
  text.rest = text.rest.replace(SENDER, "");
  return text;
}

/** The messages in a text that Hermes fed into a running turn, each under its origin if it has one. */
export function readInterjections(text: string): Interjection[] {
  const [bare = "", ...parts] = text.split(ORIGIN);
  const found: Interjection[] = bare === "" ? [] : [{ text: bare, messageId: undefined }];
  for (let index = 0; index < parts.length; index += 2) {
    const messageId = parts[index]?.match(/"message_id": "([^"]{1,100})"/)?.[1];
    found.push({ text: parts[index + 1] ?? "", messageId });
  }
  return found;
}

/** What was added to a turn's message after the turn began, oldest first. */
export function readCorrections(message: string): Interjection[] {
  return message.split(CORRECTION).slice(1).flatMap(readInterjections);
}
