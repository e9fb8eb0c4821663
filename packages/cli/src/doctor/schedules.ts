import type { Plugin } from "@hermes/plugin-sdk";
import { readSchedules, readSettings, type ScheduleStatus } from "@hermes/plugin-sdk/host";
import type { Store } from "@hermes/plugin-sdk/storage";
import { ago, type Finding, note, ok, problemFrom } from "./findings.ts";

/** A run that is this late was not started by a running gateway. */
const OVERDUE_SECONDS = 600;
const OUTCOMES = { done: "", failed: " and failed", started: " and has not ended" };

function describe({ name, cron, last, next }: ScheduleStatus, timeZone?: string): Finding {
  const time = (at: number): string =>
    new Date(at * 1000).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  const past = last
    ? `last ran ${time(last.at)} (${ago(last.at)})${OUTCOMES[last.outcome]}`
    : "has not run yet";
  if (next === undefined) return ok(`the schedule ${name} is off; it ${past}`);
  const text = `the schedule ${name} (${cron}) ${past}; next run ${time(next)}`;
  if (next < Date.now() / 1000 - OVERDUE_SECONDS) {
    return note(`${text}, which is overdue`, "start the gateway, which makes it up once");
  }
  // The failure itself is listed among the plugin's notices.
  return last?.outcome === "failed" ? note(text) : ok(text);
}

export async function checkSchedules(
  plugin: Plugin,
  written: unknown,
  { store, timeZone }: { store: Store; timeZone: string | undefined },
): Promise<Finding[]> {
  if (!plugin.schedules) return [];
  try {
    const { settings } = readSettings(plugin, written);
    const schedules = await readSchedules(store, plugin, { settings, timeZone });
    return schedules.map((schedule) => describe(schedule, timeZone));
  } catch (error) {
    return [problemFrom(error)];
  }
}
