import { isRecord } from "@hermes/plugin-sdk";

function child(parent: unknown, key: string): Record<string, unknown> {
  const value = isRecord(parent) ? parent[key] : undefined;
  return isRecord(value) ? value : {};
}

/** A plugin's settings in a parsed `config.yaml`, laid over those of the plugins it replaces. */
export function settingsFor(
  config: unknown,
  plugin: { name: string; replaces?: readonly string[] | undefined },
): Record<string, unknown> {
  const entries = child(child(config, "plugins"), "entries");
  const layers = [...(plugin.replaces ?? []), plugin.name].map((id) =>
    child(child(entries, id), "settings"),
  );
  // `key:` with nothing after it means "not set".
  return Object.fromEntries(layers.flatMap(Object.entries).filter(([, value]) => value !== null));
}
