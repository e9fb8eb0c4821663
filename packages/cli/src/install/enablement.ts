import { type ConfigChange, type HostConfig, isRecord, PluginError } from "@hermes/plugin-sdk";

type Config = Record<string, unknown>;
type ListName = "enabled" | "disabled";

export function pluginsSection(config: Config): Config {
  const section = config.plugins ?? {};
  if (isRecord(section)) return section;
  throw new PluginError("refused", "plugins in config.yaml is not a mapping; correct or delete it");
}

function listed(config: Config, key: ListName): unknown[] {
  const list = pluginsSection(config)[key] ?? [];
  if (Array.isArray(list)) return list;
  throw new PluginError(
    "refused",
    `plugins.${key} in config.yaml is not a list; write it as [one, two] or delete it`,
  );
}

/** Throws if the lists cannot be understood. */
export function enabledIds(config: Config): unknown[] {
  const disabled = listed(config, "disabled");
  return listed(config, "enabled").filter((id) => !disabled.includes(id));
}

/** Turns some plugins on, and takes others off both of Hermes' lists. */
export async function changeLists(
  file: HostConfig,
  { enable = [], forget = [] }: { enable?: readonly string[]; forget?: readonly string[] },
): Promise<void> {
  const config = await file.read();
  const without = (key: ListName, names: readonly unknown[]): unknown[] =>
    listed(config, key).filter((id) => !names.includes(id));
  const kept = without(
    "enabled",
    forget.filter((id) => !enable.includes(id)),
  );
  const wanted = {
    enabled: [...kept, ...enable.filter((id) => !kept.includes(id))],
    disabled: without("disabled", [...enable, ...forget]),
  };
  const changes = (["enabled", "disabled"] as const)
    .filter((key) => wanted[key].length + listed(config, key).length > 0)
    .map((key): ConfigChange => ({ path: ["plugins", key], value: wanted[key] }));
  await file.change(changes);
}
