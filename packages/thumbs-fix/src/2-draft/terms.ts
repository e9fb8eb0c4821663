// A rough measure of what a text is about, for matching a complaint with the lines of a skill.

const FILLERS = new Set(
  `a about again all also always am an and any are as at bad be because been but by can could d did
  didn do does doesn don each every for from get give had has have here how i if in instead into is
  isn it its just ll m make me must my need needs never no not now of on only or our please re s
  said say should so t tell than that the their them then there they this to too up us use used
  ve want was wasn we were what when which will with would wrong you your`.split(/\s+/),
);
const ALSO_FOREIGN = /^((?!my|it|if)..?|also|bad|don|had|has|want|was|will)$/;
const NUMBERS = "zero one two three four five six seven eight nine ten".split(" ");
/** Short enough for "distancias" to meet "distances". */
const STEM_LETTERS = 5;
const LIST_MARK = /^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?/;

/** A line's indentation, with its bullet or number. */
export function markOf(line: string): string {
  return LIST_MARK.exec(line)?.[0] ?? "";
}

export function withoutMark(line: string): string {
  return line.slice(markOf(line).length);
}

export function wordsOf(text: string): string[] {
  const bare = text.split("\n").map(withoutMark).join("\n").normalize("NFD").replace(/\p{M}/gu, "");
  return bare.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? [];
}

function stemOf(word: string): string {
  if (NUMBERS.includes(word)) return String(NUMBERS.indexOf(word));
  if (/^\d/.test(word)) return word;
  return word.replace(/(?<=...)(ing|ed|es|s|e)$/, "").slice(0, STEM_LETTERS);
}

export type Terms = ReadonlySet<string>;

export function termsOf(text: string): Terms {
  const stems = wordsOf(text)
    .filter((word) => !FILLERS.has(word))
    .map(stemOf);
  // Whole paths and formats too: DD/MM and MM/DD have the same words.
  const paths = text.toLowerCase().match(/\b\w+(?:\/\w+)+/g) ?? [];
  return new Set([...stems, ...paths]);
}

export function shared(one: Terms, other: Terms): Terms {
  return new Set([...one].filter((term) => other.has(term)));
}

export function without(one: Terms, other: Terms): Terms {
  return new Set([...one].filter((term) => !other.has(term)));
}

export function meet(one: Terms, other: Terms): boolean {
  return shared(one, other).size > 0;
}

/** Only then does it mean anything that a complaint and an English skill have no term in common. */
export function isEnglish(text: string): boolean {
  return wordsOf(text).some((word) => FILLERS.has(word) && !ALSO_FOREIGN.test(word));
}
