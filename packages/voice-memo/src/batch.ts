import type { Preset } from "./presets.ts";
import { type Found, recognise } from "./trigger.ts";

/** Telegram cuts a longer text into several messages, which are still one memo. */
const SPLIT_MESSAGE_CHARS = 4000;

export interface Sorted {
  memos: Found[];
  /** What is left for the agent. */
  other: string;
}

/**
 * Takes the typed memos out of an event. Hermes joins quick texts with a line break and only the
 * end of the first is known, so after it each line that opens with a trigger starts a memo.
 */
export function sortTyped(
  text: string,
  firstMessageLines: number | undefined,
  presets: readonly Preset[],
): Sorted {
  const lines = text.split("\n");
  const first = lines.splice(0, Math.max(1, firstMessageLines ?? lines.length)).join("\n");
  const messages = [first];
  for (const [index, line] of lines.entries()) {
    const isSecond = index === 0 && first.length < SPLIT_MESSAGE_CHARS;
    if (isSecond || recognise(line, "typed", presets)) messages.push(line);
    else messages[messages.length - 1] += `\n${line}`;
  }
  const found = messages.map((message) => recognise(message, "typed", presets));
  return {
    memos: found.filter((memo) => memo !== undefined),
    other: messages.filter((_, index) => !found[index]).join("\n"),
  };
}
