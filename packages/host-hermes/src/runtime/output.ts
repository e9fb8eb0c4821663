import { Writable } from "node:stream";
import type { LogLevel } from "@hermes/plugin-sdk";
import { currentPlugin } from "./attribution.ts";
import type { Pipe } from "./pipe.ts";

const LINES_A_MINUTE = 200;
const LONGEST_LINE = 2000;

export type Logger = (level: LogLevel, plugin: string, message: string) => void;

/** Passes lines to Hermes' log, up to a limit for each plugin. */
export function createLogger(pipe: Pipe): Logger {
  const counts = new Map<string, number>();
  let minute = 0;
  return (level, plugin, message) => {
    const now = Math.floor(performance.now() / 60_000);
    if (now !== minute) counts.clear();
    minute = now;
    const count = (counts.get(plugin) ?? 0) + 1;
    counts.set(plugin, count);
    if (count <= LINES_A_MINUTE) {
      pipe.send({ t: "log", plugin, level, message: String(message).slice(0, LONGEST_LINE) });
    } else if (count === LINES_A_MINUTE + 1) {
      pipe.send({
        t: "problem",
        plugin,
        where: "output",
        message: `it printed over ${LINES_A_MINUTE} lines in a minute, and the rest were discarded`,
      });
    }
  };
}

/** Turns what plugins print into debug lines, so that it cannot mix with frames. */
export function capturePrinting(log: Logger): void {
  const sink = new Writable({
    decodeStrings: false,
    write(chunk, _encoding, done) {
      log("debug", currentPlugin() ?? "node", String(chunk).trimEnd());
      done();
    },
  });
  for (const stream of ["stdout", "stderr"])
    Object.defineProperty(process, stream, { value: sink });
  globalThis.console = new console.Console(sink, sink);
}
