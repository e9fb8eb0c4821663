import { mkdirSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { logReader, logsFolder } from "@hermes/host-hermes/logs";
import { readNotices } from "@hermes/plugin-sdk/host";
import { homeTimeZone } from "../home-config.ts";
import { sharedStoreOf } from "../home-store.ts";
import type { Invocation } from "../invocation.ts";
import { logLines, readInOrder } from "../log-lines.ts";
import { print, RESTART, tell } from "../terminal.ts";
import { statusInHermes } from "./running.ts";

const POLL_MS = 100;

/** What the bridge knows and no log line says, such as that Node went down. */
async function news(invocation: Invocation, name: string): Promise<string[]> {
  const { home } = invocation;
  const statuses = statusInHermes(home, name);
  const notices = await sharedStoreOf(home)
    .then((store) => readNotices(store ?? home, name))
    .catch(() => []);
  return [
    statuses.length > 0
      ? `Hermes has ${name}.`
      : `Waiting for Hermes to load ${name}. Start it, or restart it once: ${invocation.withHome(RESTART)}`,
    ...statuses.flatMap(({ last_error }) =>
      last_error?.where === "node" ? `${name}: ${last_error.message}` : [],
    ),
    ...notices.map(({ text }) => `${name}: ${text}`),
  ];
}

/** Prints a plugin's trace and log as they grow, until `signal` aborts. */
export async function showFeed(
  invocation: Invocation,
  { name, traces, since }: { name: string; traces: string; since: number },
  signal: AbortSignal,
): Promise<void> {
  const { home } = invocation;
  mkdirSync(traces, { mode: 0o700 });
  const timeZone = await homeTimeZone(home);
  const readers = [traces, logsFolder(home)].map((folder) => logReader(folder, name));
  let told: string[] = [];
  while (!signal.aborted) {
    utimesSync(traces, new Date(), new Date());
    const standing = await news(invocation, name);
    for (const line of standing) if (!told.includes(line)) tell(line);
    told = standing;
    await sleep(POLL_MS);
    for (const entry of readInOrder(readers)) {
      if (entry.at >= since) print(logLines(entry, timeZone));
    }
  }
}
