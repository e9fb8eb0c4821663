// A reply by mail can carry the mail that it answers, with no quote marks. Clients word that part
// in their user's language, so it is recognised by its shape.

const HEADER = /^[\s*_]*\p{L}[\p{L}\p{M} .-]{0,24}[*_\s]{0,3}[:：]/u;
/** A long line of dashes or underscores, or a title between two short ones. */
const RULE = /^\s*(?:[_\-—=]{8,}|[-—=]{2,20} ?\p{L}[^\n]{0,60}[-—=]{2})\s*$/u;
/** GitHub masks the addresses in a mailed comment with stars. */
const ADDRESS = /[\w*]@[\w*-]+\.[\w*]/;
const FROM_GITHUB = /\*@\*+\.\*|@(?:\w+\.)?github\.com|\[[\w.-]+\/[\w.-]+\]/;
const DATE = /\b20\d\d|\d[:.h]\d\d\b|\d\/\d\d?\/\d\d/;
const REPLY_SUBJECT = /[:：][*\s]*\p{L}{2,4} ?[:：]/u;
const ENDS_IN_COLON = /[:：][\s*_-]*$/;
/** GitHub's own footer, which is the same in every language. */
const FOOTER = /^Message ID: |You are receiving this because/;
const FENCED = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))/gm;
const LONGEST_LINE = 400;
const MOST_HEADER_LINES = 12;

/** The lines of a text, blank where they are code, since a pasted mail there is no reply. */
function proseLines(text: string): string[] {
  return text
    .replace(FENCED, (code) => code.replace(/[^\n]/g, ""))
    .split("\n")
    .map((line) => line.slice(0, LONGEST_LINE).trimEnd());
}

/** How many lines from `start` on introduce a copied mail: its headers, or who wrote it and when. */
function introductionAt(lines: readonly string[], start: number): number {
  const near = lines.slice(start, start + MOST_HEADER_LINES);
  const [first = "", second = ""] = near;
  if (first === "" || /^\s*>/.test(first)) return 0;
  const isRuled = RULE.test(first);
  const opening = near.findIndex((line, index) => index >= Number(isRuled) && line !== "");
  const blank = near.indexOf("", opening);
  const block = near.slice(opening, blank < 0 ? undefined : blank);
  if (HEADER.test(block[0] ?? "") && block.filter((line) => HEADER.test(line)).length >= 3) {
    const headers = block.join("\n");
    const isAddressed = ADDRESS.test(headers);
    const isReply = block.some((line) => REPLY_SUBJECT.test(line));
    const isMail = isRuled
      ? isAddressed || isReply || (block.length >= 4 && DATE.test(headers))
      : isReply && (FROM_GITHUB.test(headers) || (isAddressed && DATE.test(headers)));
    // Some clients leave no gap between the headers and the text.
    if (isMail) return opening + block.findLastIndex((line) => HEADER.test(line)) + 1;
  }
  const isAttribution = (text: string): boolean =>
    ENDS_IN_COLON.test(text) && ADDRESS.test(text) && (DATE.test(text) || FROM_GITHUB.test(text));
  if (isAttribution(first)) return 1;
  const isWrapped = DATE.test(first) && !isAttribution(second);
  return isWrapped && isAttribution(`${first} ${second}`) ? 2 : 0;
}

/** A comment without the unquoted mail that it answers. What follows GitHub's footer is kept. */
export function withoutMailCopy(text: string): string {
  const lines = proseLines(text);
  const start = lines.findIndex((_, index) => {
    const length = introductionAt(lines, index);
    // Where the copy is marked as a quote, what stands between and below is the author's own.
    return length > 0 && !/^\s*>/.test(lines.slice(index + length).find(Boolean) ?? "");
  });
  if (start < 0) return text;
  const footer = lines.findLastIndex((line) => FOOTER.test(line));
  const written = text.split("\n");
  const below = footer > start ? written.slice(footer + 1) : [];
  return [...written.slice(0, start), "", ...below].join("\n");
}

const WORD = /@?[\p{L}\p{N}]+/gu;

/** Where `old` stands in `text`, however a mail has wrapped or styled its words. */
function locate(text: string, old: string): { start: number; end: number } | undefined {
  const words = [...text.matchAll(WORD)];
  const spell = (found: readonly string[]): string => ` ${found.join(" ").toLowerCase()} `;
  const all = spell(words.map(([word]) => word));
  const wanted = old.match(WORD) ?? [];
  const at = all.lastIndexOf(spell(wanted));
  if (at < 0) return undefined;
  const before = all.slice(0, at).split(" ").length - 1;
  const [first, last] = [words[before], words[before + wanted.length - 1]];
  return first && last && { start: first.index, end: last.index + last[0].length };
}

/** Whether the lines just above a repeated text present it as somebody's earlier words. */
function isPresentedAsCopy(above: string, author: string): boolean {
  const lines = proseLines(above).filter((line) => /[\p{L}_—=-]/u.test(line));
  const last = lines.at(-1) ?? "";
  const names = last.toLowerCase().includes(author.toLowerCase());
  const near = lines.slice(-3);
  return (
    RULE.test(last) ||
    near.some((line) => FROM_GITHUB.test(line) && ADDRESS.test(line)) ||
    near.some((line) => HEADER.test(line) && ADDRESS.test(line)) ||
    (ENDS_IN_COLON.test(last) && (names || DATE.test(last) || ADDRESS.test(last)))
  );
}

/**
 * The parts of a comment that are new, given the thread's earlier comments. Asking again in the
 * same words is new: repeated text is a copy only where something shows that a mail brought it.
 */
export function newParts(
  text: string,
  earlier: readonly { body: string; author: { login: string } }[],
  isMailed: boolean,
): string[] {
  const own = withoutMailCopy(text);
  const copies = earlier.flatMap(({ body, author }) => {
    const place = locate(text, withoutMailCopy(body));
    if (!place) return [];
    const above = text.slice(0, place.start);
    const isCopy =
      withoutMailCopy(`${above}.`) !== `${above}.` ||
      isPresentedAsCopy(above, author.login) ||
      proseLines(text.slice(place.end)).some((line) => FOOTER.test(line)) ||
      (isMailed && /[\p{L}\p{N}].*\n/u.test(above));
    return isCopy ? [place] : [];
  });
  if (copies.length === 0) return [own];
  const start = Math.min(...copies.map((place) => place.start));
  const end = Math.max(...copies.map((place) => place.end));
  // Words added to the repeated line make it a request of its own.
  const [restOfLine = "", ...below] = text.slice(end).split("\n");
  if (own === text && /[\p{L}\p{N}]/u.test(restOfLine)) return [own];
  return [withoutMailCopy(`${text.slice(0, start)}.`), withoutMailCopy(below.join("\n"))];
}
