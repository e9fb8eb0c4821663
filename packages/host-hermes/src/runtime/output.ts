import { Writable } from "node:stream";
import type { LogLevel } from "@hermes/plugin-sdk";
import { appendLog, logsFolder, SHARED_LOG } from "../logs/index.ts";
import { currentPlugin } from "./attribution.ts";
import type { Pipe } from "./pipe.ts";

const LINES_A_MINUTE = 200;
const LONGEST_LINE = 2000;

export type Logger = (level: LogLevel, plugin: string, message: string, stack?: string) => void;

/** The runtime's own frames tell a plugin's author nothing. */
function withoutRuntime(stack: string): string {
  return stack
    .split("\n")
    .filter((line) => !line.includes(import.meta.url))
    .join("\n");
}

/** Passes lines to Hermes' log and to the plugin's own, up to a limit for each plugin. */
export function createLogger(pipe: Pipe, home: string): Logger {
  const counts = new Map<string, number>();
  let minute = 0;
  const keep: Logger = (level, plugin, message, stack) =>
    appendLog(logsFolder(home), {
      at: Date.now() / 1000,
      plugin,
      // Hermes' log is spared a failure that repeats, or that its caller was shown.
      level: stack ? "error" : level,
      message,
      stack: stack && withoutRuntime(stack),
    });
  return (level, plugin, message, stack) => {
    const now = Math.floor(performance.now() / 60_000);
    if (now !== minute) counts.clear();
    minute = now;
    const count = (counts.get(plugin) ?? 0) + 1;
    counts.set(plugin, count);
    if (count <= LINES_A_MINUTE) {
      const text = String(message).slice(0, LONGEST_LINE);
      keep(level, plugin, text, stack);
      pipe.send({ t: "log", plugin, level, message: text });
    } else if (count === LINES_A_MINUTE + 1) {
      const text = `it printed over ${LINES_A_MINUTE} lines in a minute, and the rest were discarded`;
      keep("warn", plugin, text);
      pipe.send({ t: "problem", plugin, where: "output", message: text });
    }
  };
}

/** Turns what plugins print into debug lines, so that it cannot mix with frames. */
export function capturePrinting(log: Logger): void {
  const sink = new Writable({
    decodeStrings: false,
    write(chunk, _encoding, done) {
      log("debug", currentPlugin() || SHARED_LOG, String(chunk).trimEnd());
      done();
    },
  });
  for (const stream of ["stdout", "stderr"])
    Object.defineProperty(process, stream, { value: sink });
  globalThis.console = new console.Console(sink, sink);
}
