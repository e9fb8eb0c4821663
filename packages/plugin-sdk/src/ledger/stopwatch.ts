import type { BaseContext } from "../context.ts";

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
  let running: { home: string; key: string; tag: string | undefined; since: number }[] = [];
  return {
    start({ home, monotonic }, key, tag) {
      running = running
        .filter((each) => each.home !== home || each.key !== key || each.tag !== tag)
        .slice(1 - MOST_RUNNING);
      running.push({ home, key, tag, since: monotonic });
    },
    stop({ home, monotonic }, key, tag) {
      const candidates = running.filter((each) => each.home === home && each.key === key);
      const found = candidates.find((each) => each.tag === tag) ?? candidates.at(-1);
      running = running.filter((each) => each !== found);
      return found ? Math.max(0, monotonic - found.since) : null;
    },
  };
}
