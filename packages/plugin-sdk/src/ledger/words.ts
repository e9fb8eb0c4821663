import pluralize from "pluralize";
import { withSeparators } from "./numbers.ts";

/** Common in ledgers, and not known to the library. */
const PLAIN_PLURAL = /(?:[cgt]pu|sku|cache|cookie)s$/;

/** The heading of a grouping word's column. A word such as `media` stays as it is. */
export function singular(word: string): string {
  if (PLAIN_PLURAL.test(word)) return word.slice(0, -1);
  return word.endsWith("s") ? pluralize.singular(word) : word;
}

export function plural(noun: string): string {
  return pluralize.plural(noun);
}

/** `1 reply`, `2,000 replies`. */
export function counted(count: number, noun: string): string {
  return `${withSeparators(count)} ${count === 1 ? noun : plural(noun)}`;
}
