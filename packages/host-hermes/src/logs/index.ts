import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LogLevel } from "@hermes/plugin-sdk";
import { readUpTo, tryLock } from "@hermes/plugin-sdk/storage";

// A log is two files of JSON lines. Every process appends to the first, and whoever finds it full
// renames it over the second.

const FULL_BYTES = 512 * 1024;
const LONGEST_TEXT = 4000;

/** The log of what no plugin can be named for. No plugin's name begins with `_`. */
export const SHARED_LOG = "_node";

export interface LogEntry {
  /** Epoch seconds. */
  at: number;
  /** The writing process's own fine clock, which orders its lines of one millisecond. */
  tick?: number | undefined;
  plugin: string;
  /** The last three come from `hermes-plugins dev` only. */
  level: LogLevel | "event" | "verdict" | "result";
  message: string;
  /** The frames of a failure, one to a line. */
  stack?: string | undefined;
}

export function logsFolder(home: string): string {
  return join(home, "node-plugins", "logs");
}

/** The file that is written to, and the one before it. */
export function logFiles(folder: string, name: string): [live: string, older: string] {
  return [join(folder, `${name}.jsonl`), join(folder, `${name}.1.jsonl`)];
}

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

function rotate(live: string, older: string): void {
  const lock = tryLock(`${live}.lock`);
  if (!lock.held) return;
  try {
    // Another process may just have done it.
    if (sizeOf(live) >= FULL_BYTES) renameSync(live, older);
  } finally {
    lock.release();
  }
}

/** Never throws: a full disk must not cost a plugin its work, and `doctor` finds it. */
export function appendLog(folder: string, { message, stack, ...rest }: LogEntry): void {
  const [live, older] = logFiles(folder, rest.plugin);
  const texts = { message: message.slice(0, LONGEST_TEXT), stack: stack?.slice(0, LONGEST_TEXT) };
  const entry = { ...rest, tick: performance.now(), ...texts };
  try {
    // One level at a time, so that a deleted home is not brought back.
    if (!existsSync(dirname(folder))) mkdirSync(dirname(folder));
    if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700, recursive: true });
    if (sizeOf(live) >= FULL_BYTES) rotate(live, older);
    // The leading break closes a line that a full disk cut short.
    appendFileSync(live, `\n${JSON.stringify(entry)}\n`, { mode: 0o600 });
  } catch {
    // Hermes' own log has the line too.
  }
}

function entryIn(line: string): LogEntry[] {
  try {
    const entry = JSON.parse(line) as LogEntry;
    const texts = [entry.plugin, entry.level, entry.message, entry.stack ?? ""];
    return typeof entry.at === "number" && texts.every((it) => typeof it === "string")
      ? [entry]
      : [];
  } catch {
    return [];
  }
}

/** Returns a function that gives the entries which were added since it was last called. */
export function logReader(folder: string, name: string): () => LogEntry[] {
  // A file is known by its first line, which stays with it when it is renamed.
  const linesRead = new Map<string, number>();
  let seen = "";
  return () => {
    const files = logFiles(folder, name);
    const sizes = files.map(sizeOf);
    if (sizes.join() === seen) return [];
    seen = sizes.join();
    // The live file is read first, so that a rename in between loses nothing.
    const texts = files.map((file, index) =>
      sizes[index] && existsSync(file) ? (readUpTo(file, 8 * FULL_BYTES)?.toString() ?? "") : "",
    );
    return texts.reverse().flatMap((text) => {
      const lines = text.split("\n").slice(0, -1).filter(Boolean);
      const [first = ""] = lines;
      const known = linesRead.get(first) ?? 0;
      linesRead.set(first, Math.max(known, lines.length));
      return lines.slice(known).flatMap(entryIn);
    });
  };
}
