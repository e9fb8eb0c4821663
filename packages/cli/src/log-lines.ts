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

export function inOrder(entries: readonly LogEntry[]): LogEntry[] {
  return entries.toSorted((a, b) => a.at - b.at);
}
