import { setImmediate as nextTurn } from "node:timers/promises";

const LONGEST_STRETCH_MS = 5;

/** Works through `items`, letting the event loop turn every few milliseconds. */
export async function inTurns<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - since < LONGEST_STRETCH_MS) continue;
    await nextTurn();
    since = performance.now();
  }
}
