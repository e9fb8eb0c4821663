import type { BaseContext } from "../context.ts";
import { perLoad } from "../per-load.ts";

const MOST_RUNNING = 256;

/** Times the gap between two hooks, on the clock that never jumps. */
export interface Stopwatch {
  /** `tag` tells apart timings that run under one key at once. */
  start(ctx: BaseContext, key: string, tag?: string): void;
  /** Seconds since the start with that key and tag, else the latest with that key, else null. */
  stop(ctx: BaseContext, key: string, tag?: string): number | null;
}

/** It remembers the latest 256 starts, in memory only. */
export function createStopwatch(): Stopwatch {
  const runningIn = perLoad((): { key: string; tag: string | undefined; since: number }[] => []);
  return {
    start(ctx, key, tag) {
      const running = runningIn(ctx);
      const same = running.findIndex((each) => each.key === key && each.tag === tag);
      if (same >= 0 || running.length >= MOST_RUNNING) running.splice(Math.max(0, same), 1);
      running.push({ key, tag, since: ctx.monotonic });
    },
    stop(ctx, key, tag) {
      const running = runningIn(ctx);
      const candidates = running.filter((each) => each.key === key);
      const found = candidates.find((each) => each.tag === tag) ?? candidates.at(-1);
      if (!found) return null;
      running.splice(running.indexOf(found), 1);
      return Math.max(0, ctx.monotonic - found.since);
    },
  };
}
