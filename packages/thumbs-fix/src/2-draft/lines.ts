// Finds the lines of a skill that a complaint may be about, and turns a change of one into an edit.
import { occurrences, plainText } from "../4-write/edits.ts";
import type { FileEdit, SkillFile } from "./check-draft.ts";
import { markOf, shared, type Terms, termsOf } from "./terms.ts";

const HEADER = /^---\n[\s\S]*?\n---(?=\n|$)/;
const FENCE = /^\s*(```|~~~)/;
const HEADING = /^#+ /;

export interface Line {
  file: SkillFile;
  /** Its place among the file's lines. */
  index: number;
  text: string;
  terms: Terms;
  /** The terms of its heading, and for code those of the sentence that leads to it. */
  context: Terms;
  isCode: boolean;
}

function linesOfFile(file: SkillFile): Line[] {
  const plain = plainText(file.content);
  const headerLines = HEADER.exec(plain)?.[0].split("\n").length ?? 0;
  const lines: Line[] = [];
  let [heading, lead, isCode] = ["", "", false];
  for (const [index, text] of plain.split("\n").entries()) {
    if (index < headerLines) continue;
    if (FENCE.test(text)) isCode = !isCode;
    else if (!isCode && HEADING.test(text)) heading = text;
    else if (/[\p{L}\p{N}]/u.test(text)) {
      const context = termsOf(isCode ? `${heading} ${lead}` : heading);
      lines.push({ file, index, text, terms: termsOf(text), context, isCode });
      if (!isCode) lead = text;
    }
  }
  return lines;
}

/** The lines that say something: not the header, headings, fences or rules. */
export function linesOf(files: readonly SkillFile[]): Line[] {
  return files.flatMap(linesOfFile);
}

/** The lines that share a term with `wanted`, best first. A term counts for less the commoner it is. */
export function likeliest(lines: readonly Line[], wanted: Terms): Line[] {
  const counts = new Map<string, number>();
  for (const { terms } of lines)
    for (const term of shared(terms, wanted)) counts.set(term, (counts.get(term) ?? 0) + 1);
  const weigh = (terms: Terms): number =>
    [...shared(terms, wanted)].reduce((sum, term) => sum + 1 / Math.sqrt(counts.get(term) ?? 1), 0);
  return lines
    .filter(({ terms }) => weigh(terms) > 0)
    .map((line) => ({ line, score: weigh(line.terms) + weigh(line.context) / 2 }))
    .sort((one, other) => other.score - one.score)
    .map(({ line }) => line);
}

/** Replaces a line, with as many of the lines above it as it takes to occur only once. */
export function replacing({ file, index, text }: Line, replacement: string): FileEdit {
  const plain = plainText(file.content);
  const earlier = plain.split("\n").slice(0, index);
  let above = "";
  while (earlier.length > 0 && occurrences(plain, above + text, 2).length > 1)
    above = `${earlier.pop()}\n${above}`;
  return {
    old_string: above + text,
    new_string: above + replacement,
    file_path: file.file_path ?? "SKILL.md",
  };
}

/** Adds a rule at the end of the list or paragraph that `near` is in, so that no number changes. */
export function adding(near: Line, rule: string): FileEdit {
  const all = plainText(near.file.content).split("\n");
  const indentOf = (text: string): number => text.search(/\S/);
  const isItem = (text: string): boolean => markOf(text).trim() !== "";
  let [item, last] = [near.text, near.index];
  for (const [offset, text] of all.slice(near.index + 1).entries()) {
    if (text.trim() === "") continue;
    const index = near.index + 1 + offset;
    const isSibling = isItem(text) && isItem(item) && indentOf(text) === indentOf(item);
    const isSameBlock =
      index === last + 1 &&
      !HEADING.test(text) &&
      !FENCE.test(text) &&
      indentOf(text) >= indentOf(item);
    if (!isSibling && !isSameBlock && indentOf(text) <= indentOf(item)) break;
    last = index;
    if (isSibling) item = text;
  }
  const mark = isItem(item)
    ? markOf(item).replace(/\d+/, (number) => `${Number(number) + 1}`)
    : "\n";
  const text = all[last] ?? "";
  return replacing({ ...near, index: last, text }, `${text}\n${mark}${rule}`);
}
