import { setTimeout as sleep } from "node:timers/promises";
import { type LogEntry, logReader, logsFolder } from "@hermes/host-hermes/logs";
import { PluginError } from "@hermes/plugin-sdk";
import { suggest } from "@hermes/plugin-sdk/internal";
import { namesIn } from "../files.ts";
import { homeTimeZone } from "../home-config.ts";
import { installedPlugins } from "../install/installed.ts";
import type { Invocation } from "../invocation.ts";
import { logLines, readInOrder } from "../log-lines.ts";
import { interruption, print, tell } from "../terminal.ts";

const DEFAULT_LINES = 200;
const POLL_MS = 200;

function loggedNames(folder: string): string[] {
  return namesIn(folder).flatMap((file) => /^([^.]+)(?:\.1)?\.jsonl$/.exec(file)?.[1] ?? []);
}

export async function run(invocation: Invocation): Promise<number> {
  const { home, operands } = invocation;
  const lines = Number(invocation.get("lines") ?? DEFAULT_LINES);
  if (!Number.isInteger(lines) || lines < 0) {
    throw new PluginError("usage", "--lines takes a whole number, such as 50");
  }
  const folder = logsFolder(home);
  const [name] = operands;
  const known = [...installedPlugins(home).map((each) => each.name), ...loggedNames(folder)];
  if (name !== undefined && !known.includes(name)) {
    throw new PluginError(
      "failed",
      `${name} is not installed in ${home}; ${known.length > 0 ? suggest(name, [...new Set(known)]) : "add it first"}`,
    );
  }
  const readers = new Map<string, () => LogEntry[]>();
  const readNew = (): LogEntry[] => {
    for (const each of name ? [name] : loggedNames(folder)) {
      if (!readers.has(each)) readers.set(each, logReader(folder, each));
    }
    return readInOrder([...readers.values()]);
  };
  const timeZone = await homeTimeZone(home);
  const signal = interruption();
  const past = readNew();
  const shown = past.slice(Math.max(0, past.length - lines));
  if (past.length === 0)
    tell(`${name ?? "No plugin"} has logged ${name ? "nothing" : "anything"} yet.`);
  if (shown.length < past.length) tell(`The last ${lines} of ${past.length}; --lines shows more.`);
  for (const entry of shown) print(logLines(entry, timeZone));
  // A reader such as `head` may leave.
  while (invocation.has("follow") && !signal.aborted && process.stdout.writable) {
    await sleep(POLL_MS);
    for (const entry of readNew()) print(logLines(entry, timeZone));
  }
  return 0;
}
