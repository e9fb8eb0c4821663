import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { writeSync } from "node:fs";

// While a plugin's code runs, its name stands in a small file that Python reads if this process
// dies or stops answering. That is how a plugin that keeps causing it is found and set aside.

const NAME_WIDTH = 64;
const markFile = Number(process.env.HERMES_BRIDGE_MARK_FD);
const owner = new AsyncLocalStorage<string>();
let marked = "";
let isClearing = false;

/** One callback that belongs to no plugin clears the mark, instead of a write after every promise. */
function clearSoon(): void {
  if (isClearing) return;
  isClearing = true;
  owner.run("", setImmediate, () => {
    isClearing = false;
  });
}

function mark(plugin = ""): void {
  if (plugin === marked || Number.isNaN(markFile)) return;
  marked = plugin;
  if (plugin) clearSoon();
  try {
    writeSync(markFile, plugin.padEnd(NAME_WIDTH), 0);
  } catch {
    // Without the mark a crash is still survived; only the blame is lost.
  }
}

/** Follows each plugin into the callbacks and promises that it starts. */
export function trackCallbacks(): void {
  createHook({ before: () => mark(owner.getStore()) }).enable();
}

export function runAs<T>(plugin: string, work: () => T): T {
  const outer = marked;
  mark(plugin);
  try {
    return owner.run(plugin, work);
  } finally {
    mark(outer);
  }
}

export function currentPlugin(): string | undefined {
  return owner.getStore();
}
