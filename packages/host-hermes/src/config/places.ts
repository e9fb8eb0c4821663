import { isCollection, isNode, isPair, isScalar, type Pair, type YAMLSeq } from "yaml";

// Offsets into a YAML file's text.

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** Where the line's break begins, or the end of the text. */
export function lineEnd(text: string, offset: number): number {
  const found = text.slice(offset).search(/\r?\n/);
  return found < 0 ? text.length : offset + found;
}

export function indentAt(text: string, offset: number): string {
  return /^ */.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
}

/** The next character that is neither white space nor in a comment. */
export function skipBlanks(text: string, offset: number): number {
  return offset + (/^(?:\s+|#.*)*/.exec(text.slice(offset))?.[0].length ?? 0);
}

export function startOf(item: unknown): number {
  if (isPair(item)) return startOf(item.key);
  return (isNode(item) && item.range?.[0]) || 0;
}

/** Just after a pair's colon, or after its key if it has none. */
export function afterColon(text: string, pair: Pair): number {
  const colon = pair.srcToken?.sep?.find(({ type }) => type === "map-value-ind");
  return colon ? colon.offset + 1 : endOf(text, pair.key);
}

/** Just after the last character of a node or pair, leaving out comments that follow it. */
export function endOf(text: string, item: unknown): number {
  if (isPair(item)) return Math.max(afterColon(text, item), endOf(text, item.value));
  if (isCollection(item) && !item.flow) return endOf(text, item.items.at(-1));
  const upToEnd = text.slice(0, (isNode(item) && item.range?.[1]) || 0);
  // The blank lines after a `|+` block are part of it.
  const keepsBlanks = isScalar(item) && /^[|>]\d?\+/.test(upToEnd.slice(startOf(item)));
  return (keepsBlanks ? upToEnd.replace(/\r?\n$/, "") : upToEnd.trimEnd()).length;
}

/** Where the dash of a block list's item stands. */
export function dashOf(list: YAMLSeq, index: number): number {
  const items = list.srcToken?.type === "block-seq" ? list.srcToken.items : [];
  const dashes = items.flatMap(({ start }) => start.filter(({ type }) => type === "seq-item-ind"));
  return dashes[index]?.offset ?? 0;
}
