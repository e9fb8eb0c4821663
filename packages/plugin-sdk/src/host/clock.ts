/** Time in seconds. */
export interface Clock {
  now(): number;
  monotonic(): number;
  /** Returns a way to cancel. A timer must not keep the process alive. */
  after(seconds: number, callback: () => void): () => void;
}

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now() / 1000,
  monotonic: () => performance.now() / 1000,
  after(seconds, callback) {
    let timer: NodeJS.Timeout;
    const wait = (ms: number): void => {
      const next = ms > LONGEST_TIMEOUT_MS ? () => wait(ms - LONGEST_TIMEOUT_MS) : callback;
      timer = setTimeout(next, Math.min(ms, LONGEST_TIMEOUT_MS)).unref();
    };
    wait(seconds * 1000);
    return () => clearTimeout(timer);
  },
};

/** A clock for replays and tests, which moves only when told to. */
export interface ManualClock extends Clock {
  /** Moves to `time`, firing the timers on the way in order and awaiting `settle` after each. */
  moveTo(time: number, settle: () => Promise<void>): Promise<void>;
}

export function createManualClock(start: number): ManualClock {
  let now = start;
  const timers = new Set<{ due: number; callback: () => void }>();
  return {
    now: () => now,
    monotonic: () => now,
    after(seconds, callback) {
      const timer = { due: now + seconds, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    async moveTo(time, settle) {
      for (;;) {
        const [next] = [...timers].filter(({ due }) => due <= time).sort((a, b) => a.due - b.due);
        if (!next) break;
        timers.delete(next);
        now = Math.max(now, next.due);
        next.callback();
        await settle();
      }
      now = time;
    },
  };
}

/** Settles as `work` does, or with `otherwise()` if that takes over `limitMs` of real time. */
export async function withinTime<T>(
  work: Promise<T>,
  limitMs: number,
  otherwise: () => T,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, limitMs);
  });
  try {
    return await Promise.race([work, late.then(otherwise)]);
  } finally {
    clearTimeout(timer);
  }
}
