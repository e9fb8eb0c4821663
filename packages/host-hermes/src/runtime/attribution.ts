import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { writeSync } from "node:fs";

// While a plugin's code runs, its name stands in a small file that Python reads if this process
// dies or stops answering. That is how a plugin that keeps causing it is found and set aside.
// After the name comes, for each plugin, the number of events that it has been handed and the id
// of the latest call that it has begun.

const NAME_WIDTH = 64;
const COUNT_WIDTH = 16;
const markFile = Number(process.env.HERMES_BRIDGE_MARK_FD);
const owner = new AsyncLocalStorage<string>();
const spentMs = new Map<string, number>();
let marked = "";
let markedAtMs = 0;
let isClearing = false;

/** One callback that belongs to no plugin clears the mark, instead of a write after every promise. */
function clearSoon(): void {
  if (isClearing) return;
  isClearing = true;
  owner.run("", setImmediate, () => {
    isClearing = false;
  });
}

function write(text: string, position: number): void {
  try {
    if (!Number.isNaN(markFile)) writeSync(markFile, text, position);
  } catch {
    // Without the mark a crash is still survived; only the blame is lost.
  }
}

function mark(plugin = ""): void {
  if (plugin === marked) return;
  spentMs.set(marked, timeSpentMs(marked));
  marked = plugin;
  markedAtMs = performance.now();
  if (plugin) clearSoon();
  write(plugin.padEnd(NAME_WIDTH), 0);
}

/** How long the plugin's code has held the thread so far. */
export function timeSpentMs(plugin: string): number {
  return (spentMs.get(plugin) ?? 0) + (plugin === marked ? performance.now() - markedAtMs : 0);
}

/** `index` is the plugin's place in the hello. */
export function markHandedEvents(index: number, count: number): void {
  write(String(count).padEnd(COUNT_WIDTH), NAME_WIDTH + 2 * index * COUNT_WIDTH);
}

export function markBegunCall(index: number, id: number): void {
  write(String(id).padEnd(COUNT_WIDTH), NAME_WIDTH + (2 * index + 1) * COUNT_WIDTH);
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
