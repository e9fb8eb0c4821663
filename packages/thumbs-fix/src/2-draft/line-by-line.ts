// Drafting for a model that cannot write a whole edit: code finds the place, and the model words
// one line.
import type { ModelRequest } from "@hermes/plugin-sdk";
import type { FileEdit, SkillFile } from "./check-draft.ts";
import { adding, type Line, likeliest, linesOf, replacing } from "./lines.ts";
import { preferenceIn } from "./preference.ts";
import { lineRequest, ruleRequest } from "./prompts.ts";
import { isPasted } from "./review.ts";
import {
  isEnglish,
  markOf,
  meet,
  shared,
  type Terms,
  termsOf,
  without,
  withoutMark,
  wordsOf,
} from "./terms.ts";

const RIVAL_TERMS = 2;
const LONGEST_LINE = 600;

export type Ask = (request: ModelRequest) => Promise<string>;

function firstLine(answer: string): string {
  const [line = ""] = answer
    .trim()
    .replace(/^(corrected|rule|line):\s*/i, "")
    .split("\n");
  return withoutMark(line.trim().replace(/^"([^"]*)"$/, "$1"));
}

const numbersIn = (terms: Terms): string[] => [...terms].filter((term) => /^\d+$/.test(term));

function pairsIn(text: string): Terms {
  return new Set(wordsOf(text).map((word, index, words) => `${words[index - 1]} ${word}`));
}

/** A correction brings in what was asked for, and gives up little that the wish does not name. */
function isCorrection(line: Line, text: string, wish: string): boolean {
  const [terms, wanted] = [termsOf(text), termsOf(wish)];
  const added = without(terms, line.terms);
  const unnamed = without(without(line.terms, terms), wanted);
  const isAskedFor =
    added.size > 0
      ? shared(added, wanted).size * 2 >= added.size
      : meet(without(pairsIn(text), pairsIn(line.text)), pairsIn(wish));
  return (
    isAskedFor &&
    meet(terms, line.terms) &&
    [...unnamed].filter((term) => !term.includes("/")).length <= 1 &&
    numbersIn(unnamed).length <= numbersIn(added).length
  );
}

/** A rule is a sentence, and the complaint's words show in it unless it is a translation. */
function isRule(rule: string, complaint: string): boolean {
  return (
    /^\p{L}[^{}]*\s[^{}]*$/u.test(rule) &&
    !isPasted(rule, complaint) &&
    (!isEnglish(complaint) || meet(termsOf(rule), termsOf(complaint)))
  );
}

/** A rule cannot stand beside a line with another figure, with what it rejects, or on its subject. */
function contradicts(rule: string, { terms }: Line): boolean {
  const ruled = termsOf(rule);
  const [, rejected = ""] = rule.split(/instead of|rather than|, not\b/i);
  return (
    (numbersIn(ruled).length > 0 && numbersIn(terms).length > 0) ||
    meet(terms, termsOf(rejected)) ||
    shared(terms, ruled).size >= RIVAL_TERMS
  );
}

/** Gives one edit, a wish that no line is about, or nothing if the model's words cannot be used. */
export async function draftLineByLine(
  ask: Ask,
  files: readonly SkillFile[],
  complaint: string,
): Promise<FileEdit | { preference: string | undefined } | undefined> {
  const lines = linesOf(files).filter(({ text }) => text.length <= LONGEST_LINE);
  const correct = async (line: Line, wish: string): Promise<FileEdit | undefined> => {
    const text = firstLine(await ask(lineRequest(withoutMark(line.text), wish)));
    const isUsable =
      isCorrection(line, text, `${complaint}\n${wish}`) && !isPasted(text, complaint);
    return isUsable ? replacing(line, markOf(line.text) + text) : undefined;
  };

  const [suspect] = likeliest(lines, termsOf(complaint));
  const corrected = suspect && (await correct(suspect, complaint));
  if (corrected) return corrected;

  // The rule is in English and in plainer words, so it may point to a line that the complaint missed.
  const rule = firstLine(await ask(ruleRequest(complaint)));
  const preference = preferenceIn(complaint);
  if (/^none\W*$/i.test(rule)) return { preference };
  const [near] = likeliest(lines, termsOf(`${complaint}\n${rule}`));
  if (!near && preference) return { preference };
  if (!isRule(rule, complaint)) return undefined;
  if (!near) return { preference: preferenceIn(complaint, rule) };
  const isRival = contradicts(rule, near);
  const again = isRival || near !== suspect ? await correct(near, rule) : undefined;
  if (again || isRival) return again;
  // A sentence goes under a heading that it is about, or near the line, but never into code.
  const place =
    lines.find(({ context, isCode }) => !isCode && meet(context, termsOf(rule))) ??
    lines.slice(0, lines.indexOf(near) + 1).findLast(({ isCode }) => !isCode);
  return place && adding(place, rule);
}
