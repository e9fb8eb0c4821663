import { isDeepStrictEqual } from "node:util";
import { type ConfigChange, isRecord } from "@hermes/plugin-sdk";
import { isMap, isScalar, isSeq, type Pair, type YAMLMap } from "yaml";
import { type ParsedYaml, parseYaml, YamlFault } from "./parse.ts";
import { afterColon, endOf } from "./places.ts";
import type { Style } from "./render.ts";
import { add, addFirst, remove, replace } from "./splices.ts";

type Path = readonly string[];
type Values = Record<string, unknown>;

export interface SpelledChange extends ConfigChange {
  /** What to put after the key's colon, if that reads as `value`. See `spellingAt`. */
  spelling?: string | undefined;
}

/** The smallest edit: one key set or deleted, or one item of a list appended or dropped. */
interface Step extends SpelledChange {
  appends?: true;
  dropsIndex?: number;
}

function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(
    (inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined),
    value,
  );
}

/** A copy with one value changed. What an alias shares with it stays as it was. */
function withValue(root: unknown, path: Path, value: unknown, depth = 0): unknown {
  const key = path[depth];
  if (key === undefined) return value;
  if (root !== undefined && root !== null && !isRecord(root)) {
    throw new YamlFault(`${path.slice(0, depth).join(".")} is not a mapping of keys to values`);
  }
  const inner = withValue(valueAt(root, [key]), path, value, depth + 1);
  const copy: Values = { ...root, [key]: inner };
  if (inner === undefined) delete copy[key];
  return copy;
}

function* listSteps(path: Path, current: unknown[], wanted: unknown[]): Generator<Step> {
  const unwanted: number[] = [];
  let kept = 0;
  current.forEach((item, index) => {
    if (kept < wanted.length && isDeepStrictEqual(item, wanted[kept])) kept++;
    else unwanted.unshift(index);
  });
  let value = current;
  for (const item of wanted.slice(kept)) {
    value = [...value, item];
    yield { path, value, appends: true };
  }
  for (const dropsIndex of unwanted) {
    value = value.toSpliced(dropsIndex, 1);
    yield { path, value, dropsIndex };
  }
}

/** Only what differs is edited, so the comments and spelling of the rest survive. */
function* stepsBetween(path: Path, current: unknown, wanted: unknown): Generator<Step> {
  if (isDeepStrictEqual(current, wanted)) return;
  if (Array.isArray(current) && Array.isArray(wanted)) {
    yield* listSteps(path, current, wanted);
  } else if (isRecord(current) && isRecord(wanted)) {
    for (const key of new Set([...Object.keys(wanted), ...Object.keys(current)])) {
      yield* stepsBetween([...path, key], valueAt(current, [key]), valueAt(wanted, [key]));
    }
  } else {
    yield { path, value: wanted };
  }
}

/** Of a repeated key, the last one counts. */
function indexOf(map: YAMLMap, key: string): number {
  return map.items.findLastIndex((pair) => isScalar(pair.key) && String(pair.key.value) === key);
}

/** The text between a key's colon and the end of its value: nothing, ` ~` or ` null` for a null. */
export function spellingAt({ text, document }: ParsedYaml, path: Path): string | undefined {
  let pair: Pair | undefined;
  let node: unknown = document.contents;
  for (const key of path) {
    pair = isMap(node) ? node.items[indexOf(node, key)] : undefined;
    node = pair?.value;
  }
  return pair && text.slice(afterColon(text, pair), endOf(text, pair));
}

function* attemptsIn(
  text: string,
  { map, owner, depth }: { map: YAMLMap; owner?: Pair; depth: number },
  step: Step,
  wanted: unknown,
  style: Style,
): Generator<string> {
  const key = step.path[depth] ?? "";
  const value = valueAt(wanted, step.path.slice(0, depth + 1));
  const index = indexOf(map, key);
  const pair = map.items[index];
  if (value === undefined) {
    if (pair) yield* remove(text, map, index, owner);
    return;
  }
  if (!pair) {
    yield* add(text, map, { key, value }, style);
    return;
  }
  const node = pair.value;
  if (depth < step.path.length - 1) {
    if (isMap(node) && node.items.length > 0) {
      yield* attemptsIn(text, { map: node, owner: pair, depth: depth + 1 }, step, wanted, style);
      return;
    }
  } else if (step.spelling !== undefined) {
    yield* replace(text, map, pair, value, style, step.spelling);
  } else if (isSeq(node) && Array.isArray(value)) {
    if (step.appends) yield* add(text, node, { value: value.at(-1) }, style);
    if (step.dropsIndex !== undefined) yield* remove(text, node, step.dropsIndex, pair);
  }
  yield* replace(text, map, pair, value, style);
}

function* attempts({ text, document }: ParsedYaml, step: Step, wanted: unknown): Generator<string> {
  const root = document.contents;
  const layout = {
    eol: /\r?\n/.exec(text)?.[0] ?? "\n",
    step: /^\w[^\n]*:\r?\n( +)\w/m.exec(text)?.[1] ?? "  ",
  };
  for (const style of [true, false].map((blocks) => ({ ...layout, blocks }))) {
    if (isMap(root) && root.items.length > 0) {
      yield* attemptsIn(text, { map: root, depth: 0 }, step, wanted, style);
    } else {
      const [key = ""] = step.path;
      yield* addFirst(text, root, { key, value: valueAt(wanted, [key]) }, style);
    }
  }
}

function takeStep(before: ParsedYaml, step: Step): ParsedYaml {
  const wanted = withValue(before.value, step.path, step.value);
  for (const text of attempts(before, step, wanted)) {
    try {
      const after = parseYaml(text);
      if (isDeepStrictEqual(after.value, wanted)) return after;
    } catch (error) {
      if (!(error instanceof YamlFault)) throw error;
    }
  }
  throw new YamlFault(
    `${step.path.join(".")} cannot be changed without changing something else, as when it is there twice, or an anchor or a merge key shares it`,
  );
}

/** Returns the text with `changes` made and every other byte kept, or throws a `YamlFault`. */
export function editYaml(original: ParsedYaml, changes: readonly SpelledChange[]): string {
  let parsed = original;
  for (const { path, value, spelling } of changes) {
    if (path.length === 0) throw new YamlFault("a change names no key");
    const wanted: unknown = value === undefined ? undefined : JSON.parse(JSON.stringify(value));
    for (const step of stepsBetween(path, valueAt(parsed.value, path), wanted)) {
      parsed = takeStep(parsed, { ...step, spelling });
    }
  }
  return parsed.text;
}
