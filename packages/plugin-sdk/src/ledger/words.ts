import pluralize from "pluralize";
import { withSeparators } from "./numbers.ts";

/** The heading of a grouping word's column. A word such as `media` stays as it is. */
export function singular(word: string): string {
  return word.endsWith("s") ? pluralize.singular(word) : word;
}

export function plural(noun: string): string {
  return pluralize.plural(noun);
}

/** `1 reply`, `2,000 replies`. */
export function counted(count: number, noun: string): string {
  return `${withSeparators(count)} ${count === 1 ? noun : plural(noun)}`;
}
