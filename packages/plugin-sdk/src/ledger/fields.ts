import { hash as digest } from "node:crypto";
import type { Origin } from "../origin.ts";
import { cutText } from "../text/plain.ts";
import { roundTo } from "./numbers.ts";

/** One key of a row: how an event's value is stored, and what a stored value must look like. */
export interface Field<In, Out> {
  /** `float` is a number that is spelt `3.0` when whole. A `computed` value is never stored. */
  kind: "string" | "number" | "float" | "boolean" | "json" | "computed";
  /** What a missing, null or empty stored value is read as. */
  absent: Out;
  write(value: In | null | undefined): Out;
  /** For `json`: whether a stored value has the right shape. */
  accepts?(value: unknown): boolean;
  /** Left out of a line while it is `absent`, so that most lines keep an older format. */
  isSparse?: boolean;
  /** Rows that share a non-empty value of it count once. */
  isId?: boolean;
}

export type RowShape = Record<string, Field<never, unknown>>;

/** A stored row. `ts` is in epoch seconds. */
export type RowOf<Shape extends RowShape> = { ts: number } & {
  -readonly [K in keyof Shape]: Shape[K]["absent"];
};

/** What to store. `ts` defaults to the time of the event, and any other key to its empty value. */
export type RowInput<Shape extends RowShape> = { ts?: number | undefined } & {
  [K in keyof Shape as Shape[K] extends { kind: "computed" } ? never : K]?: Parameters<
    Shape[K]["write"]
  >[0];
};

type Maybe<T> = T | null | undefined;

const isNumber = (value: unknown): value is number => Number.isFinite(value);

function text(limit: number, otherwise?: string): Field<string, string>;
function text(limit: number, otherwise: null): Field<string, string | null>;
function text(limit: number, otherwise: string | null = ""): Field<string, string | null> {
  return {
    kind: "string",
    absent: otherwise,
    write: (value) => cutText(String(value ?? ""), limit) || otherwise,
  };
}

function label(limit: number, otherwise = ""): Field<string, string> {
  const { write, ...rest } = text(limit, otherwise);
  return { ...rest, write: (value) => write(String(value ?? "").trim()) };
}

function numeric<Absent extends number | null>(
  kind: "number" | "float",
  absent: Absent,
  store: (value: number) => number,
): Field<number, number | Absent> {
  return { kind, absent, write: (value) => (isNumber(value) ? store(value) : absent) };
}

const toCount = (value: number): number => Math.max(0, Math.trunc(value));
const toSeconds = (value: number): number => roundTo(Math.max(0, value), 3);

/** A field's hashing. It remembers its latest value, which is often asked for again. */
function hasher(): (value: Maybe<string>) => string {
  let latest: Maybe<string>;
  let hashed = "";
  return (value) => {
    if (value !== latest) hashed = value ? digest("sha256", String(value)).slice(0, 12) : "";
    latest = value;
    return hashed;
  };
}

function id(): Field<string | readonly unknown[], string> {
  const hash = hasher();
  const write = (value: Maybe<string | readonly unknown[]>): string =>
    typeof value === "object" && value ? hash(value[0] ? JSON.stringify(value) : "") : hash(value);
  return { kind: "string", absent: "", write, isSparse: true, isId: true };
}

function user(): Field<Origin, string> {
  const hash = hasher();
  const write = (origin: Maybe<Origin>): string =>
    hash(origin?.user_id && `${origin.platform ?? ""}:${origin.user_id}`);
  return { kind: "string", absent: "", write, isSparse: true };
}

function labels(limit: number, most: number): Field<readonly string[], readonly string[]> {
  const { write } = label(limit);
  return {
    kind: "json",
    absent: [],
    write: (values) => [...new Set((values ?? []).map(write))].filter(Boolean).slice(0, most),
    accepts: (value) => Array.isArray(value) && value.every((item) => typeof item === "string"),
  };
}

/** The kinds of value that a row can hold. */
export const field = {
  /** A string cut to `limit` code points; `otherwise` replaces an empty one. */
  text,
  /** Like `text`, without the whitespace around it. */
  label,
  /** Up to `most` distinct, non-empty labels. */
  labels,
  /** An id, stored as the first 12 hex digits of its SHA-256. An empty one stays empty. */
  hash: (): Field<string, string> => ({ kind: "string", absent: "", write: hasher() }),
  /**
   * A hash of a call's id, by which a call that is delivered twice counts once. Where retries share
   * the id, give a list: the id, then what tells attempts apart. Without an id, every row counts.
   */
  id,
  /** A hash of the platform and user id of an origin, such as `ctx.origin`, for `whose`. */
  user,
  /** A whole number, at least 0. */
  count: (): Field<number, number> => numeric("number", 0, toCount),
  optionalCount: (): Field<number, number | null> => numeric("number", null, toCount),
  /** At least 0, to three decimals. */
  seconds: (): Field<number, number> => numeric("float", 0, toSeconds),
  optionalSeconds: (): Field<number, number | null> => numeric("float", null, toSeconds),
  /** Any finite number as it is, else null. */
  optionalNumber: (): Field<number, number | null> => numeric("number", null, (value) => value),
  flag: (): Field<boolean, boolean> => ({ kind: "boolean", absent: false, write: Boolean }),
  optionalFlag: (): Field<boolean, boolean | null> => ({
    kind: "boolean",
    absent: null,
    write: (value) => (typeof value === "boolean" ? value : null),
  }),
  /** Any JSON value that a zod schema accepts. */
  json: <T>(
    schema: { parse(value: unknown): T; safeParse(value: unknown): { success: boolean } },
    absent: NoInfer<T>,
  ): Field<T, T> => ({
    kind: "json",
    absent,
    write: (value) => schema.parse(value ?? absent),
    accepts: (value) => schema.safeParse(value).success,
  }),
  /** Not stored: it starts as `initial` in every report, and the ledger's `prepare` fills it in. */
  computed: <T>(initial: T): Field<never, T> & { kind: "computed" } => ({
    kind: "computed",
    absent: initial,
    write: () => initial,
  }),
} as const;
