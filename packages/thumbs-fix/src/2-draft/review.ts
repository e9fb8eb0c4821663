// Checks a draft against the complaint. Each test needs evidence of a fault, so that a good draft
// passes however it is worded.
import { occurrences, plainText } from "../4-write/edits.ts";
import type { ChangedFile, Discard, SkillFile } from "./check-draft.ts";
import { linesOf } from "./lines.ts";
import {
  isEnglish,
  meet,
  shared,
  type Terms,
  termsOf,
  without,
  withoutMark,
  wordsOf,
} from "./terms.ts";

const PASTED_WORDS = 4;
/** Fewer terms than this may be chance. */
const TELLING_TERMS = 2;
const SPEAKER = new Set(["i", "me", "my", "we", "us", "our", "sorry"]);

const timesIn = (text: string, words: readonly string[]): number =>
  occurrences(` ${wordsOf(text).join(" ")} `, ` ${words.join(" ")} `).length;

/** Whether `text` has gained a run of the complaint in which the user speaks of themselves, or all of it twice. */
export function isPasted(text: string, complaint: string, before = ""): boolean {
  const said = wordsOf(complaint);
  const gained = (words: string[]): number =>
    words.length < PASTED_WORDS ? 0 : timesIn(text, words) - timesIn(before, words);
  const runs = said.map((_, start) => said.slice(start, start + PASTED_WORDS));
  return (
    gained(said) > 1 || runs.some((run) => run.some((word) => SPEAKER.has(word)) && gained(run) > 0)
  );
}

/** The lines that a draft changes, as they were and as they would be. */
function changeIn(files: readonly ChangedFile[]): { gone: string; written: string } {
  const linesIn = (texts: string[]): string[] =>
    texts.flatMap((text) => plainText(text).split("\n").map(withoutMark));
  const beyond = (lines: string[], others: Terms): string =>
    lines.filter((line) => !others.has(line)).join("\n");
  const was = linesIn(files.map(({ content }) => content));
  const is = linesIn(files.map(({ after }) => after));
  return { gone: beyond(was, new Set(is)), written: beyond(is, new Set(was)) };
}

/** `files` are all that the model saw, and `why` is its own account of the draft, if it gave one. */
export function faultIn(
  changed: readonly ChangedFile[],
  files: readonly SkillFile[],
  complaint: string,
  why: string,
): Discard | undefined {
  const { gone, written } = changeIn(changed);
  if (isPasted(written, complaint, gone)) return "pasted";
  const [before, after, wanted] = [termsOf(gone), termsOf(written), termsOf(complaint)];
  if (meet(before, wanted)) return undefined;
  const isAskedFor = meet(after, wanted);
  if (why && !isAskedFor) {
    const account = termsOf(why);
    const followsComplaint = meet(account, wanted) || wanted.size === 0 || !isEnglish(complaint);
    return followsComplaint && (meet(account, before) || meet(account, after))
      ? undefined
      : "unrelated";
  }
  // It changes lines that the complaint does not mention, and leaves one that it plainly does.
  const isMisplaced =
    before.size > 0 &&
    linesOf(files).some(({ terms }) => shared(terms, wanted).size >= TELLING_TERMS);
  const overwrites = without(before, after).size * 2 > before.size;
  return isMisplaced && (overwrites || !isAskedFor) ? "unrelated" : undefined;
}
