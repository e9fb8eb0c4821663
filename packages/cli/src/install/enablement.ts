import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openHermesConfig } from "@hermes/host-hermes";
import { type ConfigChange, isRecord, PluginError } from "@hermes/plugin-sdk";
import { noteBefore, takeBefore, undoing } from "./created-keys.ts";
import type { Transaction } from "./transaction.ts";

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

/** Commits, turning some plugins on and taking others off both of Hermes' lists. */
export async function commitWithLists(
  home: string,
  transaction: Transaction,
  { enable = [], forget = [] }: { enable?: readonly string[]; forget?: readonly string[] },
): Promise<void> {
  const file = openHermesConfig(home);
  const examined = await file.examine();
  const config = examined.value;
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
  const section = pluginsSection(config);
  const hasList = Array.isArray(section.enabled);
  if (!hasList && enable.length > 0) noteBefore(home, transaction, examined);
  const before = wanted.enabled.length === 0 ? takeBefore(home, transaction) : undefined;
  const changes = (["enabled", "disabled"] as const)
    .filter((key) => wanted[key].length + listed(config, key).length > 0)
    .map((key): ConfigChange => ({ path: ["plugins", key], value: wanted[key] }));
  if (before && hasList) changes.push(undoing(before, section));
  await transaction.commit(() => file.change(changes));
  const path = join(home, "config.yaml");
  if (before?.hadFile === false && lstatSync(path, { throwIfNoEntry: false })?.size === 0)
    rmSync(path);
}
