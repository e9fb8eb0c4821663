import { statSync } from "node:fs";
import type { Origin } from "../origin.ts";
import { callerIn } from "./caller.ts";
import { HOOKS, type HookName } from "./catalog.ts";
import { type FieldKind, type Fields, isRecord, READERS, type Shape } from "./fields.ts";

type ShapeOf<H extends HookName> = (typeof HOOKS)[H]["fields"];

/** A hook's whole payload. A value that the host did not supply is absent. */
export type HookEvent<H extends HookName> = Fields<ShapeOf<H>>;

type Paths<S extends Shape> =
  | (keyof Fields<S> & string)
  | { [K in keyof S & string]: S[K] extends Shape ? `${K}.${Paths<S[K]>}` : never }[keyof S &
      string];

/** A field that a plugin can ask for: `"model"`, or part of one, such as `"error.type"`. */
export type FieldPath<H extends HookName> = H extends HookName ? Paths<ShapeOf<H>> : never;

type Head<P> = P extends `${infer First}.${string}` ? First : P;
type Below<P, K> = P extends `${K & string}.${infer Rest}` ? Rest : never;
type Picked<T, P> = {
  [K in keyof T as K extends Head<P> ? K : never]: K extends P
    ? T[K]
    : Picked<NonNullable<T[K]>, Below<P, K>>;
};

/** The part of a hook's payload that the paths `P` name. */
export type EventWith<H extends HookName, P> = Picked<HookEvent<H>, P>;

/** One value that a plugin is handed. */
export interface ReadField {
  path: string;
  kind: FieldKind;
}

const LENGTH_SUFFIX = "_chars";

function leaves(shape: Shape, prefix: string): ReadField[] {
  return Object.entries(shape).flatMap(([name, kind]) =>
    typeof kind === "string" ? [{ path: prefix + name, kind }] : leaves(kind, `${prefix}${name}.`),
  );
}

/** The single values that `path` stands for; none if the hook has no such field. */
export function fieldsAt(hook: HookName, path?: string): ReadField[] {
  const all = leaves(HOOKS[hook].fields, "");
  if (path === undefined) return all;
  const named = all.filter((field) => field.path === path || field.path.startsWith(`${path}.`));
  const isLength = all.some(
    (field) => field.kind === "text" && field.path + LENGTH_SUFFIX === path,
  );
  return isLength ? [{ path, kind: "number" }] : named;
}

function countCodePoints(text: string): number {
  return text.length - (text.match(/[\u{10000}-\u{10FFFF}]/gu)?.length ?? 0);
}

function fileSize(path: unknown): number | undefined {
  try {
    return typeof path === "string" ? statSync(path).size : undefined;
  } catch {
    return undefined;
  }
}

/** Values that can be worked out from a sibling, for hosts that pass only the sibling. */
function derive(name: string, from: Record<string, unknown>): unknown {
  if (name.endsWith(LENGTH_SUFFIX)) {
    const text = READERS.text(from[name.slice(0, -LENGTH_SUFFIX.length)]);
    return text === undefined ? undefined : countCodePoints(text);
  }
  if (name === "file_bytes") return fileSize(from.file_path);
  if (name === "command" && typeof from.text === "string") {
    return /^\/([\w:-]{1,64})(?=[@\s]|$)/.exec(from.text)?.[1]?.toLowerCase();
  }
  return undefined;
}

const NUMBERED_ID = /(?:chat|thread|message|user|sender|actor|update)_id$/;

function copyField(
  steps: readonly string[],
  kind: FieldKind,
  from: Record<string, unknown>,
  to: Record<string, unknown>,
  depth = 0,
): void {
  const name = steps[depth] as string;
  let value = from[name];
  if (depth < steps.length - 1) {
    if (!isRecord(value)) return;
    to[name] ??= {};
    copyField(steps, kind, value, to[name] as Record<string, unknown>, depth + 1);
    return;
  }
  if (value === undefined) value = derive(name, from);
  if (value === undefined || value === null) return;
  // Python counts 0 as no value, but a platform may number its chats and messages from it.
  if (value === 0 && kind === "label" && !NUMBERED_ID.test(name)) return;
  // Hermes gives one bound skill as a string and several as a list.
  const read = READERS[kind](name === "auto_skill" && typeof value === "string" ? [value] : value);
  if (read !== undefined) to[name] = read;
}

/** Builds the function that copies just `fields` out of a payload, each in its declared type. */
export function createPicker(
  fields: readonly ReadField[],
): (payload: unknown, origin?: Origin) => Record<string, unknown> {
  const plan = fields.map(({ path, kind }) => ({ steps: path.split("."), kind }));
  const readsCaller = plan.some(({ steps }) => steps[0] === "caller");
  return (payload, origin) => {
    const event: Record<string, unknown> = {};
    if (!isRecord(payload)) return event;
    const derived =
      readsCaller && origin && !payload.caller ? { caller: callerIn(origin, payload) } : payload;
    for (const { steps, kind } of plan) {
      copyField(steps, kind, steps[0] === "caller" ? derived : payload, event);
    }
    return event;
  };
}
