import type { LogEntry } from "@hermes/host-hermes/logs";
import { printableText } from "@hermes/plugin-sdk";

/** An entry as a terminal shows it. Further lines are indented, so that none can pass for an entry. */
export function logLines(
  { at, level, plugin, message, stack }: LogEntry,
  timeZone: string | undefined,
): string {
  // Swedish dates are ISO dates.
  const time = new Date(at * 1000).toLocaleString("sv", { timeZone });
  return [`${time} ${level.padEnd(7)} ${plugin}: ${message}`, ...(stack ? [stack] : [])]
    .flatMap((text) => text.split(/\r?\n/))
    .map(printableText)
    .join("\n  ");
}

/** What is new in several logs, in the order in which it was written. */
export function readInOrder(readers: readonly (() => LogEntry[])[]): LogEntry[] {
  const passes: LogEntry[][] = [];
  // A log that was read first may have gained an earlier line while the others were read.
  do passes.push(readers.flatMap((read) => read()));
  while (passes.at(-1)?.length);
  return passes.flat().sort((a, b) => a.at - b.at || (a.tick ?? 0) - (b.tick ?? 0));
}
