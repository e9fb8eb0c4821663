import { AsyncLocalStorage } from "node:async_hooks";
import { PluginError } from "../errors.ts";
import { withinTime } from "../host/clock.ts";

/** Nothing shows whether an update awaits one that it started, except that it does not end. */
const PATIENCE_MS = 2000;

/** By place: the end of each update that the running code was started from. */
const enclosing = new AsyncLocalStorage<ReadonlyMap<string, Promise<unknown>> | undefined>();
let running = 0;

/** Runs the change of an update, so that `enclosingUpdate` knows the code that it starts. */
export async function asUpdateOf<T>(place: string, change: () => T | Promise<T>): Promise<T> {
  let end = (): void => undefined;
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  running++;
  try {
    return await enclosing.run(new Map(enclosing.getStore()).set(place, ended), change);
  } finally {
    end();
    // While it is on, every promise in the process is slower.
    if (--running === 0) enclosing.disable();
  }
}

/** Inside an update of `place`: waits for its end, or rejects if it seems to be waiting for us. */
export function enclosingUpdate(place: string): Promise<unknown> | undefined {
  const ended = enclosing.getStore()?.get(place);
  const refuse = (): never => {
    throw new PluginError(
      "locked",
      `an update of ${place} is nested in another, which cannot end while it waits; alter the state that the outer one was given, or use ctx.background`,
    );
  };
  return ended && withinTime(ended, PATIENCE_MS, refuse);
}

/** Runs work that no update awaits, so that its own updates simply wait their turn. */
export function outsideUpdates<T>(work: () => T): T {
  return enclosing.getStore() ? enclosing.run(undefined, work) : work();
}
