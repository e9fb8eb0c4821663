// Reads what Hermes wraps around the user's words in `user_message`, so that no plugin has to.
import type { HookEvent } from "@hermes/plugin-sdk";

type UserInput = NonNullable<HookEvent<"pre_llm_call">["user_input"]>;

interface TypedMessage {
  text: string;
  message_id: string | undefined;
}

const LONGEST_MESSAGE_CHARS = 1_000_000;
const PREFIXES = [
  /^\[System note: [^\n]*\]\n\n/,
  /^\[Triggering message id: [^\n]*\]\n\n/,
  /^\[Replying to[^:\n]*: "[\s\S]*?"\]\n\n/,
];
const SENDER = /^\[(?!voice[- ]m|The user sent|IMPORTANT)[^\]\n]{1,200}\] /;
const CLIP = /^"([\s\S]*?)"(?:\n\n|\n(?=\[User sent audio)|$)(?:\[User sent audio: [^\n]*\]\n*)?/;
const FAILED = /^\[voice message could not be transcribed[^\n]*\](?:\n\n|$)/;
const SILENT = /^\[The user sent a voice message but it came through empty[^\n]*\](?:\n\n|$)/;
const CORRECTION = /\n\n(?:User correction during the turn: |\[Additional user correction\]\n)/;
const ORIGIN = /(?:^|\n)Gateway message origin \(JSON data[^\n]*\n(\{[^\n]*\})\n[^\n]*\n\n/;
const RESUMPTION = /^\[System note: The previous turn was interrupted[^\n]*\]$/;
/** Hermes speaks in the user's place when it invokes a skill or reports finished work. */
const AUTOMATIC = /^\s*\[(?:IMPORTANT|SYSTEM|ASYNC|CONTEXT)\b/;

/** The messages in a text that Hermes fed into a running turn, each under its origin if it has one. */
function messagesIn(text: string): TypedMessage[] {
  const [bare = "", ...parts] = text.split(ORIGIN);
  const found: TypedMessage[] = bare === "" ? [] : [{ text: bare, message_id: undefined }];
  for (let index = 0; index < parts.length; index += 2) {
    const message_id = parts[index]?.match(/"message_id": "([^"]{1,100})"/)?.[1];
    found.push({ text: parts[index + 1] ?? "", message_id });
  }
  return found;
}

export function readUserInput(whole: string): UserInput {
  const message = whole.slice(0, LONGEST_MESSAGE_CHARS);
  const unwrapped = PREFIXES.reduce((text, prefix) => text.replace(prefix, ""), message);
  const body = unwrapped.replace(SENDER, "");
  const transcripts: string[] = [];
  let failed_transcripts = 0;
  let rest = body;
  for (;;) {
    const failed = rest.match(FAILED);
    const found = failed ?? rest.match(SILENT) ?? rest.match(CLIP);
    if (!found) break;
    if (failed) failed_transcripts++;
    else transcripts.push(found[1]?.trim() ?? "");
    rest = rest.slice(found[0].length);
  }
  // In a shared session the sender's name stands between the transcripts and the caption.
  const text = rest.replace(SENDER, "");
  return {
    body,
    transcripts,
    failed_transcripts,
    text,
    messages: messagesIn(text),
    additions: message.split(CORRECTION).slice(1).flatMap(messagesIn),
    is_resumption: RESUMPTION.test(message),
    is_automatic: AUTOMATIC.test(message),
  };
}

/** A payload with `user_input`, if it has a user's message. It is worked out only when read. */
export function withUserInput(payload: Record<string, unknown>): Record<string, unknown> {
  const { user_message } = payload;
  if (user_message === undefined || user_message === null) return payload;
  let input: UserInput | undefined;
  return {
    get user_input() {
      // A message with pictures is a list of parts.
      const parts = [user_message].flat().map((part) => Object(part).text ?? part);
      input ??= readUserInput(parts.filter((part) => typeof part === "string").join("\n"));
      return input;
    },
    ...payload,
  };
}
