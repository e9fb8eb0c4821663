import { isMap, isPair, type Pair, type YAMLMap, type YAMLSeq } from "yaml";
import {
  afterColon,
  dashOf,
  endOf,
  indentAt,
  lineEnd,
  lineStart,
  skipBlanks,
  startOf,
} from "./places.ts";
import {
  indented,
  renderInline,
  renderInlinePair,
  renderItem,
  renderPair,
  renderValue,
  type Style,
} from "./render.ts";

// Each function yields ways to make one small edit, best first. The caller checks them by parsing.

export type Collection = YAMLMap | YAMLSeq;

function splice(text: string, from: number, to: number, replacement = ""): string {
  return text.slice(0, from) + replacement + text.slice(to);
}

function below(lines: readonly string[], indent: string, { eol }: Style): string {
  return indented(lines, indent)
    .map((line) => eol + line)
    .join("");
}

function itemStart(parent: Collection, index: number): number {
  return isMap(parent) ? startOf(parent.items[index]) : dashOf(parent, index);
}

function addToFlow(text: string, parent: Collection, entry: string, { eol }: Style): string {
  const last = parent.items.at(-1);
  const open = startOf(parent) + 1;
  if (last === undefined) return splice(text, open, open, entry);
  const end = endOf(text, last);
  const next = skipBlanks(text, end);
  const hasComma = text[next] === ",";
  const at = lineEnd(text, hasComma ? next : end);
  const closesOnThisLine = endOf(text, parent) <= at;
  if (closesOnThisLine || at === lineEnd(text, open)) return splice(text, end, end, `, ${entry}`);
  const line = eol + indentAt(text, startOf(last)) + entry;
  return hasComma
    ? splice(text, at, at, `${line},`)
    : splice(splice(text, at, at, line), end, end, ",");
}

/** Adds `key: value` to a map, or `value` to a list. */
export function* add(
  text: string,
  parent: Collection,
  { key, value }: { key?: string; value: unknown },
  style: Style,
): Generator<string> {
  if (parent.flow) {
    const entry = key === undefined ? renderInline(value) : renderInlinePair(key, value);
    yield addToFlow(text, parent, entry, style);
    return;
  }
  const lines = key === undefined ? renderItem(value) : renderPair(key, value, style);
  const first = itemStart(parent, 0);
  const indent = indentAt(text, first);
  const end = lineEnd(text, endOf(text, parent));
  yield splice(text, end, end, below(lines, indent, style));
  // A line break after a `|` block that ends the file would become part of that block.
  const start = lineStart(text, first);
  yield splice(text, start, start, indented(lines, indent).join(style.eol) + style.eol);
}

/** Gives a document that has no keys its first. */
export function* addFirst(
  text: string,
  root: unknown,
  { key, value }: { key: string; value: unknown },
  style: Style,
): Generator<string> {
  const entry = renderPair(key, value, style).join(style.eol);
  yield text + (text === "" || text.endsWith("\n") ? "" : style.eol) + entry + style.eol;
  const [start, end] = [startOf(root), endOf(text, root)];
  yield start < end ? splice(text, start, end, entry) : splice(text, end, end, style.eol + entry);
}

export function* replace(
  text: string,
  parent: YAMLMap,
  pair: Pair,
  value: unknown,
  style: Style,
  spelling?: string,
): Generator<string> {
  const colon = afterColon(text, pair);
  const end = endOf(text, pair);
  if (parent.flow) {
    const head = spelling ?? ` ${renderInline(value)}`;
    yield splice(text, colon, end, (text[colon - 1] === ":" ? "" : ":") + head);
    return;
  }
  const { head, lines } =
    spelling === undefined ? renderValue(value, style) : { head: spelling, lines: [] };
  const keyLineEnd = lineEnd(text, colon);
  const comment =
    end <= keyLineEnd
      ? text.slice(end, keyLineEnd)
      : (/^[^"'#]*?(\s+#.*|\s*)$/.exec(text.slice(colon, keyLineEnd))?.[1] ?? "");
  const body = below(lines, indentAt(text, startOf(pair)), style);
  yield splice(text, colon, lineEnd(text, end), head + comment + body);
}

function* removeLines(text: string, from: number, to: number): Generator<string> {
  const start = lineStart(text, from);
  const next = text.indexOf("\n", to) + 1;
  if (next === 0) yield text.slice(0, start).replace(/\r?\n$/, "");
  yield splice(text, start, next || text.length);
}

function removeFromFlow(text: string, parent: Collection, index: number): string {
  const previous = parent.items[index - 1];
  const opener = previous === undefined ? startOf(parent) : skipBlanks(text, endOf(text, previous));
  const start = skipBlanks(text, opener + 1);
  const end = endOf(text, parent.items[index]);
  const next = skipBlanks(text, end);
  const hasComma = text[next] === ",";
  const after = hasComma ? next + 1 : end;
  const around =
    text.slice(lineStart(text, start), start) + text.slice(after, lineEnd(text, after));
  const hasOwnLine = /^\s*(?:#.*)?$/.test(around);
  const spaces = hasComma ? (/^ */.exec(text.slice(after))?.[0].length ?? 0) : 0;
  const rest = hasOwnLine
    ? splice(text, lineStart(text, start), text.indexOf("\n", after) + 1)
    : splice(text, start, after + spaces);
  if (hasComma || previous === undefined) return rest;
  return splice(rest, opener, lineEnd(text, opener) > start ? start : opener + 1);
}

/** Takes an entry out of `parent`, which is the value of `owner` or else the whole document. */
export function* remove(
  text: string,
  parent: Collection,
  index: number,
  owner: unknown,
): Generator<string> {
  if (parent.flow) {
    yield removeFromFlow(text, parent, index);
    return;
  }
  const end = endOf(text, parent.items[index]);
  for (const rest of removeLines(text, itemStart(parent, index), end)) {
    if (parent.items.length > 1 || !isPair(owner)) {
      yield rest;
      continue;
    }
    // With nothing beneath it, the key would be null instead of empty.
    const colon = afterColon(text, owner);
    const at = colon + (/^(?: +[&!]\S*)*/.exec(text.slice(colon))?.[0].length ?? 0);
    yield splice(rest, at, at, isMap(parent) ? " {}" : " []");
  }
}
