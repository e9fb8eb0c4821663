import type { Dispatcher } from "@hermes/plugin-sdk/host";
import { misplacedSettings } from "../settings.ts";
import type { PluginSource, Review } from "./frames.ts";

export const NOT_RUNNING = "not running";

/** Raises and clears the notices for what the bridge found, and for misplaced settings. */
export function review(dispatcher: Dispatcher, sources: PluginSource[], frame: Review): void {
  const names = sources.map(({ name }) => name);
  for (const { name, declared } of sources) {
    for (const [key, text] of Object.entries(frame.problems[name] ?? {})) {
      // Only a load that succeeds clears this one.
      if (text || key !== NOT_RUNNING) dispatcher.notice(name, key, text ?? undefined);
    }
    if (!declared) continue;
    const others = names.filter((other) => other !== name);
    for (const { key, message } of misplacedSettings(frame.outline, { name, ...declared }, others))
      dispatcher.notice(name, `settings misplaced: ${key}`, message);
  }
}

/** Like Hermes, plugins keep the machine's zone when the configured one does not exist. */
export function knownTimeZone(timeZone: string | null | undefined): string | undefined {
  try {
    return timeZone && new Intl.DateTimeFormat("en", { timeZone }) ? timeZone : undefined;
  } catch {
    return undefined;
  }
}
