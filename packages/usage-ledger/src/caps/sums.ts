import { type BaseContext, perLoad } from "@hermes/plugin-sdk";
import { type StateStore, stateIn } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import { nanosOf, type Row, tokensOf } from "../row.ts";
import { type Scope, SESSION_SECONDS } from "./scopes.ts";

export const CAPS_DOCUMENT = "caps";
export const REMEMBERED_CALLS = 128;
/** Beyond those in use, this many of the latest sessions are kept, and as many of the largest. */
const IDLE_SESSIONS = 200;
const IN_USE_SECONDS = 3600;

const counter = z.object({
  used: z.number(),
  name: z.string(),
  until: z.number(),
  /** The part of `used` whose rows were cleared. */
  cleared: z.number().optional(),
  /** What an owner added to the limit. */
  allowed: z.number().optional(),
  /** The limit of which an owner was told, and when. */
  told: z.object({ limit: z.number(), at: z.number() }).optional(),
});

const schema = z.object({
  /** For each kind of cap whose rows have been counted, the prices used. */
  counted: z.record(z.string(), z.string()),
  /** By a scope's key. */
  counters: z.record(z.string(), counter),
  /** The newest calls counted. Another process may be about to add one of them. */
  calls: z.array(z.string()),
  /** What has been said about a job, and until when it is not said again. */
  said: z.record(z.string(), z.number()),
});

/** What every process adds to, so that no check has to read rows. */
export type Sums = z.output<typeof schema>;
export type Counter = z.output<typeof counter>;
export type Amounts = Map<string, Counter>;

export const noSums = (): Sums => ({ counted: {}, counters: {}, calls: [], said: {} });

export const sumsOf: (ctx: BaseContext) => StateStore<Sums> = perLoad((ctx) =>
  stateIn(ctx.store.document(CAPS_DOCUMENT), {
    version: 1,
    schema,
    initial: noSums,
    omitInitial: true,
  }),
);

function plus(before: Counter | undefined, { used, name, until }: Counter): Counter {
  if (!before) return { used, name, until };
  return { ...before, used: before.used + used, name, until: Math.max(before.until, until) };
}

export function charge(amounts: Amounts, scopes: readonly Scope[], row: Row): void {
  for (const { cap, key, name, until } of scopes) {
    const used = cap.unit === "usd" ? nanosOf(row) : tokensOf(row);
    amounts.set(key, plus(amounts.get(key), { used, name, until }));
  }
}

export function addAmounts(sums: Sums, amounts: Amounts): void {
  for (const [key, amount] of amounts) sums.counters[key] = plus(sums.counters[key], amount);
}

export function rememberCalls(sums: Sums, calls: readonly string[]): void {
  sums.calls = [...new Set([...sums.calls, ...calls])].slice(-2 * REMEMBERED_CALLS);
}

/** Drops what is over, and most idle sessions, so that the sums do not grow with history. */
export function prune(counters: Iterable<[string, Counter]>, now: number): [string, Counter][] {
  const current = [...counters].filter(([, { until }]) => until > now);
  const idle = current.filter(
    ([key, { until }]) =>
      key.includes(" session ") && until - SESSION_SECONDS < now - IN_USE_SECONDS,
  );
  const older = idle.sort(([, a], [, b]) => b.until - a.until).slice(IDLE_SESSIONS);
  const dropped = new Set(older.sort(([, a], [, b]) => b.used - a.used).slice(IDLE_SESSIONS));
  return current.filter((entry) => !dropped.has(entry));
}

export function tidy(sums: Sums, now: number): void {
  sums.counters = Object.fromEntries(prune(Object.entries(sums.counters), now));
  sums.said = Object.fromEntries(Object.entries(sums.said).filter(([, until]) => until > now));
}
