// Controls, line separators, marks that reorder text, and halves of a surrogate pair.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufeff]/gu;
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** The first `limit` code points of `text`. With an `ending`, a cut result ends in it and still fits. */
export function cutText(text: string, limit: number, ending = ""): string {
  if (text.length <= limit) return text;
  const points = Array.from(text.slice(0, 2 * Math.max(0, limit) + 1));
  if (points.length <= limit) return text;
  const endingPoints = Array.from(ending).slice(0, Math.max(0, limit));
  const kept = points.slice(0, Math.max(0, limit - endingPoints.length));
  return kept.join("") + endingPoints.join("");
}

/** One line that is safe in a terminal: what cannot be printed is spelt out, as `\n` or `\u001b`. */
export function printableText(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (found) => NAMED_ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** `text` on one line, with single spaces and without what cannot be printed. */
export function singleLine(text: string): string {
  return text
    .replace(/[\s\u0085]+/g, " ")
    .replace(UNPRINTABLE, "")
    .replace(/ {2,}/g, " ")
    .trim();
}
