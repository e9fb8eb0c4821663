import { setTimeout as sleep } from "node:timers/promises";

export type Pattern = string | RegExp;

export const matches = (text: string, pattern: Pattern): boolean =>
  typeof pattern === "string" ? text.includes(pattern) : text.search(pattern) >= 0;

/** Polls until `check` gives something truthy, and returns it. `what` completes "waiting for …". */
export async function waitFor<T>(
  check: () => T | Promise<T>,
  what: string | (() => string),
  timeoutMs = 90_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value as Exclude<NonNullable<T>, false>;
    if (Date.now() > deadline) {
      const subject = typeof what === "string" ? what : what();
      throw new Error(`Timed out after ${timeoutMs} ms waiting for ${subject}`);
    }
    await sleep(40);
  }
}
