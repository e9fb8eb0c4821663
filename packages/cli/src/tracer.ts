// What `dev` wraps around a plugin inside Hermes.
import { statSync } from "node:fs";
import { appendLog } from "@hermes/host-hermes/logs";
import type { Plugin } from "@hermes/plugin-sdk";
import { asPlugin } from "@hermes/plugin-sdk/host";
import { traced } from "./dev/trace.ts";

const WATCHED_WITHIN_MS = 5000;

/** It writes only while `dev` keeps touching `folder`, so a killed one leaves no recorder behind. */
export function tracedInto(folder: string, exported: unknown, source: string): Plugin {
  const plugin = asPlugin(exported, source);
  return traced(plugin, (level, message) => {
    const touchedMs = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - touchedMs > WATCHED_WITHIN_MS) return;
    appendLog(folder, { at: Date.now() / 1000, plugin: plugin.name, level, message });
  });
}
