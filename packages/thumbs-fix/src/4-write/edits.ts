import type { Edit } from "../repair/repair.ts";

const BOM = "\ufeff";
/** Characters around an edit that help to find it again, most first. */
const CONTEXTS = [200, 40, 8, 0];
/** A shorter text, with none of its surroundings left, may be another sentence's. */
const SELF_EVIDENT_CHARS = 30;

/** A replacement in a skill's plain text. */
export interface Span {
  start: number;
  end: number;
  text: string;
}

/** A skill as the model and the diff see it: without a BOM, and with LF line endings. */
export function plainText(raw: string): string {
  return (raw.startsWith(BOM) ? raw.slice(1) : raw).replaceAll("\r\n", "\n");
}

/** Every place where `part` begins, overlapping ones too, up to `limit`. */
export function occurrences(text: string, part: string, limit = 1000): number[] {
  const found: number[] = [];
  if (part === "") return found;
  for (
    let at = text.indexOf(part);
    at >= 0 && found.length < limit;
    at = text.indexOf(part, at + 1)
  )
    found.push(at);
  return found;
}

function onlyPlace(text: string, part: string): number | undefined {
  const found = occurrences(text, part, 2);
  return found.length === 1 ? found[0] : undefined;
}

/** The spans in order, unless one is missing or two overlap. */
function ordered(spans: readonly (Span | undefined)[]): Span[] | undefined {
  const found = spans.filter((span) => span !== undefined).sort((a, b) => a.start - b.start);
  const apart = found.every((span, index) => span.start >= (found[index - 1]?.end ?? 0));
  return apart && found.length === spans.length ? found : undefined;
}

function spanOf(text: string, { old_string, new_string }: Edit): Span | undefined {
  const start = onlyPlace(text, old_string);
  if (start === undefined) return undefined;
  return { start, end: start + old_string.length, text: new_string };
}

/** The span without the characters at either end that it would put back unchanged. */
export function narrow(text: string, span: Span): Span {
  let { start, end } = span;
  let from = 0;
  let to = span.text.length;
  for (; start < end && from < to && text[start] === span.text[from]; from++) start++;
  for (; start < end && from < to && text[end - 1] === span.text[to - 1]; to--) end--;
  return { start, end, text: span.text.slice(from, to) };
}

function rawIndex(raw: string, plainIndex: number): number {
  let index = raw.startsWith(BOM) ? 1 : 0;
  for (let seen = 0; seen < plainIndex; seen++) index += raw.startsWith("\r\n", index) ? 2 : 1;
  return index;
}

function lineEndingAt(raw: string, index: number): string {
  const next = raw.indexOf("\n", index);
  return raw[(next < 0 ? raw.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

/** Makes replacements in the file itself. New lines end as the line that they go into does. */
function splice(raw: string, spans: readonly Span[]): string {
  const plain = plainText(raw);
  let result = raw;
  for (const span of spans.toReversed()) {
    const { start, end, text } = narrow(plain, span);
    const from = rawIndex(raw, start);
    const inserted = text.replaceAll("\n", lineEndingAt(raw, from));
    result = result.slice(0, from) + inserted + result.slice(rawIndex(raw, end));
  }
  return result;
}

/** The file with the edits made, or nothing unless each old text is there exactly once. */
export function applyEdits(raw: string, edits: readonly Edit[]): string | undefined {
  const plain = plainText(raw);
  const spans = ordered(edits.map((edit) => spanOf(plain, edit)));
  return spans && splice(raw, spans);
}

/** An edit as it was made: the plain text that resulted, and where in it the new text begins. */
interface Made extends Edit {
  result: string;
  at: number;
}

/** Without the earlier version of the skill, an edit's own new text is all there is to go by. */
function madeEdits(edits: readonly Edit[], before: string | undefined): Made[] {
  const plain = plainText(before ?? "");
  const spans = ordered(edits.map((edit) => spanOf(plain, edit)));
  if (!spans) return edits.map((edit) => ({ ...edit, result: edit.new_string, at: 0 }));
  const result = splice(plain, spans);
  let shift = 0;
  return spans.map(({ start, end, text }) => {
    const at = start + shift;
    shift += text.length - (end - start);
    return { old_string: plain.slice(start, end), new_string: text, result, at };
  });
}

/** A shortening edit's new text is part of its old one, so finding it proves nothing. */
function isReverted(plain: string, { old_string, new_string, result }: Made): boolean {
  return (
    old_string.includes(new_string) &&
    occurrences(plain, old_string).length > occurrences(result, old_string).length
  );
}

/** Where the edit's new text stands now, known by as much of its surroundings as is left. */
function findMade(plain: string, made: Made): Span | undefined {
  const { result, at, new_string, old_string } = made;
  if (isReverted(plain, made)) return undefined;
  for (const size of CONTEXTS) {
    for (const [left, right] of [
      [size, size],
      [size, 0],
      [0, size],
    ] as const) {
      const from = Math.max(0, at - left);
      const part = result.slice(from, at + new_string.length + right);
      const isBare = part === new_string && part !== result;
      if (isBare && part.length < SELF_EVIDENT_CHARS) continue;
      const place = onlyPlace(result, part) === undefined ? undefined : onlyPlace(plain, part);
      if (place === undefined) continue;
      const start = place + at - from;
      return { start, end: start + new_string.length, text: old_string };
    }
  }
  return undefined;
}

/** The file with just these edits taken back, or nothing if later changes are in the way. */
export function revertEdits(
  raw: string,
  edits: readonly Edit[],
  before: string | undefined,
): string | undefined {
  const plain = plainText(raw);
  const spans = ordered(madeEdits(edits, before).map((made) => findMade(plain, made)));
  return spans && splice(raw, spans);
}

/** The edits whose effect the file no longer shows. */
export function missingEdits(
  raw: string,
  edits: readonly Edit[],
  before: string | undefined,
): Edit[] {
  const plain = plainText(raw);
  const holds = (made: Made): boolean =>
    findMade(plain, made) !== undefined ||
    (!isReverted(plain, made) &&
      occurrences(plain, made.new_string).length >=
        occurrences(made.result, made.new_string).length);
  return madeEdits(edits, before)
    .filter((made) => !holds(made))
    .map(({ old_string, new_string }) => ({ old_string, new_string }));
}

/**
 * The whole change as one replacement of full lines that a host's patch tool will make exactly.
 * There is none for a file with a BOM or CRLF, or around a backslash: Hermes rewrites all three.
 */
export function asPatch(before: string, after: string): Edit | undefined {
  if (/[\r\ufeff]/.test(before + after)) return undefined;
  const { start, end } = narrow(before, { start: 0, end: before.length, text: after });
  const from = start === 0 ? 0 : before.lastIndexOf("\n", start - 1) + 1;
  const lineEnd = before.indexOf("\n", end);
  const tail = lineEnd < 0 ? 0 : before.length - lineEnd;
  const old_string = before.slice(from, before.length - tail);
  const new_string = after.slice(from, after.length - tail);
  const usable =
    old_string.trim() !== "" &&
    onlyPlace(before, old_string) !== undefined &&
    !(old_string + new_string).includes("\\");
  return usable ? { old_string, new_string } : undefined;
}
