import type { Preset } from "./presets.ts";

export type MemoKind = "typed" | "spoken";

/** A memo as it was recognised, before it is stored. */
export interface Found {
  kind: MemoKind;
  preset: string;
  /** Verbatim, with its trigger. */
  text: string;
  /** Nothing follows the trigger. */
  empty: boolean;
}

/** The trigger must end within this many characters of the start. */
const HEAD_CHARS = 256;
const LEADING = /^[\s\p{P}`]+/u;
const WORD_GOES_ON = /^[\p{L}\p{N}\p{M}]|^['’]s\b/u;
const PAUSE = /^\s*[,.:!。、]/u;

export function fold(text: string): string {
  return text
    .replace(/\p{Cf}/gu, "")
    .normalize("NFKC")
    .toLowerCase();
}

function afterAny(
  head: string,
  words: readonly string[],
  accepts: (rest: string) => boolean,
): string | undefined {
  return words
    .map(fold)
    .filter((word) => head.startsWith(word))
    .map((word) => head.slice(word.length))
    .find(accepts);
}

function afterTrigger(head: string, kind: MemoKind, preset: Preset): string | undefined {
  if (kind === "typed") return afterAny(head, preset.triggers, (rest) => /^[ \t]*:/.test(rest));
  return (
    afterAny(head, preset.triggers, (rest) => !WORD_GOES_ON.test(rest)) ??
    // Whisper often writes no mark after the real word, but a look-alike needs one.
    afterAny(head, preset.misheard, (rest) => PAUSE.test(rest) && hasContent(rest))
  );
}

function hasContent(text: string): boolean {
  return /[^\s\p{P}]/u.test(text);
}

/** The memo that `text` is, if it opens with a trigger. */
export function recognise(
  text: string,
  kind: MemoKind,
  presets: readonly Preset[],
): Found | undefined {
  const head = fold(text.slice(0, HEAD_CHARS)).replace(LEADING, "");
  for (const preset of presets) {
    const rest = afterTrigger(head, kind, preset);
    // With nothing after it at the cut, the trigger may be the start of a longer word.
    if (rest === undefined || (rest === "" && text.length > HEAD_CHARS)) continue;
    const empty = text.length <= HEAD_CHARS && !hasContent(rest);
    return { kind, preset: preset.name, text, empty };
  }
  return undefined;
}
