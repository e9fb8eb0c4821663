import { join } from "node:path";

export function pluginDataDir(home: string, plugin: string): string {
  return join(home, "plugin-data", plugin);
}

/** The record of turns that a home's plugins share. No plugin's name begins with `_`. */
export function turnsDir(home: string): string {
  return pluginDataDir(home, "_turns");
}

// Not state.json: the Python plugins keep theirs under that name, in the same folder.
export const STATE_FILE = "plugin-state.json";
export const OUTBOX_FILE = "outbox.json";
/** Its presence asks a resident host to start the plugin. */
export const RESUME_FILE = ".resume";
