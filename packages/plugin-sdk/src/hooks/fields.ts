/** What a payload field holds, which fixes its type and how an odd value is read. */
export interface FieldTypes {
  /** A name or id. */
  label: string;
  /** Words of a user or model, or anything else private. */
  text: string;
  number: number;
  /** A number that some providers send as a string. */
  code: number | string;
  /** Only a real boolean counts. */
  boolean: boolean;
  /** Any value, read as Python would test it. */
  flag: boolean;
  labels: string[];
  texts: string[];
  /** A private object of open shape. */
  object: Record<string, unknown>;
  /** A private list of open shape. */
  list: unknown[];
}

export type FieldKind = keyof FieldTypes;

export interface Shape {
  readonly [field: string]: FieldKind | Shape;
}

type Lengths<S extends Shape> = {
  [K in keyof S & string as S[K] extends "text" ? `${K}_chars` : never]?: number;
};

type Values<S extends Shape> = {
  -readonly [K in keyof S]?: S[K] extends FieldKind
    ? FieldTypes[S[K]]
    : S[K] extends Shape
      ? Fields<S[K]>
      : never;
};

/** A shape's values. Every `text` field has a `<field>_chars` twin: its length in code points. */
export type Fields<S extends Shape> = Values<S> & Lengths<S>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isTruthyInPython(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : !!value;
}

function readString(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "number") return String(value);
  if (!isTruthyInPython(value)) return undefined;
  return value === true ? "True" : JSON.stringify(value);
}

/** A message with pictures arrives as a list of parts; its words are in the text parts. */
function readText(value: unknown): string | undefined {
  if (!Array.isArray(value)) return value === 0 ? undefined : readString(value);
  return value
    .map((part) => (isRecord(part) ? part.text : part))
    .filter((part) => typeof part === "string")
    .join("\n");
}

function readStrings(value: unknown): string[] | undefined {
  if (!Array.isArray(value)) return undefined;
  return value.filter((item) => typeof item === "string");
}

function readNumber(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** Each returns `undefined` for a value that is not of its kind, so the field is absent. */
export const READERS: { [K in FieldKind]: (value: unknown) => FieldTypes[K] | undefined } = {
  label: readString,
  text: readText,
  number: readNumber,
  code: (value) => (typeof value === "string" ? value : readNumber(value)),
  boolean: (value) => (typeof value === "boolean" ? value : undefined),
  flag: isTruthyInPython,
  labels: readStrings,
  texts: readStrings,
  object: (value) => (isRecord(value) ? value : undefined),
  list: (value) => (Array.isArray(value) ? value : undefined),
};

/** Kinds that can hold what somebody said. */
export const PRIVATE_KINDS: readonly FieldKind[] = ["text", "texts", "object", "list"];
