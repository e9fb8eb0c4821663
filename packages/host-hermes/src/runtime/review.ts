import type { Dispatcher } from "@hermes/plugin-sdk/host";
import { readTimeZone } from "../config/time-zone.ts";
import { misplacedSettings, withoutUnset } from "../settings.ts";
import type { PluginSource, Review } from "./frames.ts";

export const NOT_RUNNING = "not running";

/** The mistakes in config.yaml that the plugin's own schema cannot see. */
function mistakesOf(source: PluginSource, names: string[], outline: unknown): string[] {
  const { name, settings, declared, timeZone } = source;
  const others = names.filter((other) => other !== name);
  const misplaced = declared ? misplacedSettings(outline, { name, ...declared }, others) : [];
  // The zone is every plugin's, and the owner needs only one message.
  const zone = name === names[0] ? readTimeZone(timeZone).problem : undefined;
  return [
    ...misplaced.map(({ message }) => message),
    ...withoutUnset(name, settings).unset.map((text) => `${text}; put it in Hermes' .env`),
    ...(zone ? [`${zone.text}; ${zone.fix}`] : []),
  ];
}

/** Raises and clears the notices for what the bridge found, and for mistakes in config.yaml. */
export function review(dispatcher: Dispatcher, sources: PluginSource[], frame: Review): void {
  const names = sources.map(({ name }) => name).sort();
  for (const source of sources) {
    for (const [key, text] of Object.entries(frame.problems[source.name] ?? {})) {
      // Only a load that succeeds clears this one.
      if (text || key !== NOT_RUNNING) dispatcher.notice(source.name, key, text ?? undefined);
    }
    dispatcher.noticeSettings(source.name, mistakesOf(source, names, frame.outline));
  }
}
