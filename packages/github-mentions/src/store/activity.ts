import { join } from "node:path";
import { PLUGIN } from "../settings.ts";
import { Records } from "./records.ts";
import { type Activity, activitySchema } from "./schemas.ts";

/** What the hooks saw of each run, by work id. A standalone worker finds it by `hermes_home`. */
export function openActivity(hermesHome: string, dryRun = false): Records<Activity> {
  return new Records(join(hermesHome, "plugin-data", PLUGIN, "activity"), activitySchema, dryRun);
}

/** The work id in a webhook turn's chat id: `webhook:ROUTE:ID`, or `webhook:v2:` and base64 JSON. */
export function workIdOf(chatId: string | undefined): string | undefined {
  if (!chatId?.startsWith("webhook:")) return undefined;
  const rest = chatId.slice("webhook:".length);
  const decoded = rest.startsWith("v2:") ? Buffer.from(rest.slice(3), "base64url").toString() : "";
  return (/,"([0-9a-f]{64})"\]$/.exec(decoded) ?? /:([0-9a-f]{64})$/.exec(rest))?.[1];
}
