import type { Draft } from "../../packages/thumbs-fix/src/2-draft/drafter.ts";
import type { Case } from "./cases.ts";
import { SKILLS } from "./skills.ts";

export const OUTCOMES = ["right", "wrong diff", "no diff"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A complaint that was pasted in, where a rule should have been written. */
const FIRST_PERSON = /\b(I|[Mm]y|me|[Ww]e|us|[Ss]orry)\b/;
const FORBIDS = /\b(no|not|never|avoid|without|exclude|omit|free|remove)\b|n't/i;
/** How far a right line may be from the labelled one, in words. */
const MOST_LOST = 2;
const MOST_ADDED = 6;

const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);
const headerOf = (text: string): string | undefined => text.split("\n---\n")[0];
const wordsOf = (line: string): string[] => line.toLowerCase().match(/[a-z]+|\d+(?!\.\s)/g) ?? [];
const wordsBeyond = (line: string, other: string): string[] =>
  wordsOf(line).filter((word) => !wordsOf(other).includes(word));

/** Whether `line` says what the labelled line does, and little else. `old` is what it replaces. */
function saysTheSame(line: string, labelled: string, old: string, each: Case): boolean {
  const { says, drops, complaint } = each;
  const lost = wordsBeyond(old, line).filter((word) => wordsOf(labelled).includes(word));
  const forbids = FORBIDS.test(wordsBeyond(line, drops ? "" : old).join(" ")) || /n't/.test(line);
  const inventsFigure = !drops && wordsBeyond(line, old).some((word) => /\d/.test(word));
  return (
    !inventsFigure &&
    says.every((pattern) => pattern.test(line)) &&
    !FIRST_PERSON.test(line) &&
    forbids === FORBIDS.test(labelled) &&
    lost.length <= MOST_LOST &&
    wordsBeyond(line, `${labelled} ${old} ${complaint}`).length <= MOST_ADDED
  );
}

/** Whether `after` makes the case's fix in one line, and changes nothing else but list numbers. */
export function isRightFix(each: Case, after: string): boolean {
  const { skill, fix, drops } = each;
  const before = SKILLS[skill];
  if (!fix || drops?.test(after) || headerOf(after) !== headerOf(before)) return false;
  const unnumbered = (line: string): string => line.replace(/^\d+\. /, "1. ");
  const linesBeyond = (text: string, other: string): string[] =>
    linesOf(text).filter((line) => !linesOf(other).map(unnumbered).includes(unnumbered(line)));
  const [labelled = ""] = linesBeyond(before.replace(...fix), before);
  const [line, ...moreWritten] = linesBeyond(after, before);
  const [old = "", ...moreGone] = linesBeyond(before, after);
  if (line === undefined || moreWritten.length + moreGone.length > 0) return false;
  const growth = linesOf(after).length - linesOf(before).length;
  // A missing rule may be added to the end of a line, but may take nothing from it.
  const isExtended = drops !== undefined || wordsBeyond(old, line).length === 0;
  return growth === (old ? 0 : 1) && isExtended && saysTheSame(line, labelled, old, each);
}

/** A blameless skill is right only if the drafter says so. A draft that it discards is no diff. */
export function outcomeOf(each: Case, draft: Draft): Outcome {
  if (draft.kind === "edits")
    return draft.files.every(({ after }) => isRightFix(each, after)) ? "right" : "wrong diff";
  return draft.kind === "not-at-fault" && !each.fix ? "right" : "no diff";
}
