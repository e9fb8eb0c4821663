import { basename, join, relative } from "node:path";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { parse } from "yaml";
import { isTaken, namesIn, readSmallFile } from "../files.ts";
import { wasAdded } from "./installed.ts";
import type { Replaced } from "./records.ts";

/** A plugin that `add` did not write, and that would clash with one it is adding. */
export interface Rival {
  id: string;
  /** Absent for one that is enabled but lives elsewhere, as a pip package does. */
  folder?: string;
}

/** Hermes knows a plugin by the name in its manifest, whatever its folder is called. */
function idOf(folder: string): string {
  try {
    const text =
      readSmallFile(join(folder, "plugin.yaml")) ?? readSmallFile(join(folder, "plugin.yml"));
    const name: unknown = parse(text ?? "", { logLevel: "error" })?.name;
    return typeof name === "string" ? name : basename(folder);
  } catch {
    return basename(folder);
  }
}

export function findRivals(
  home: string,
  { name, replaces }: PluginManifest,
  enabled: readonly unknown[],
): Rival[] {
  const all = namesIn(join(home, "plugins"))
    .map((entry) => join(home, "plugins", entry))
    .map((folder) => ({ id: idOf(folder), folder }));
  const inFolders = all.filter(({ id, folder }) => {
    const names = [id, basename(folder)];
    const isSucceeded =
      names.some((each) => replaces.includes(each)) && names.some((each) => enabled.includes(each));
    return (names.includes(name) || isSucceeded) && !wasAdded(folder);
  });
  const elsewhere = replaces.filter(
    (id) =>
      id !== name &&
      enabled.includes(id) &&
      !all.some((each) => [each.id, basename(each.folder)].includes(id)),
  );
  return [...inFolders, ...elsewhere.map((id) => ({ id }))];
}

export function describeRival({ id, folder }: Rival): string {
  return folder ? `the plugin in ${folder}` : `the enabled plugin ${id}`;
}

/** Where a rival goes: outside `plugins/`, and never over an earlier one. */
export function setAside(home: string, { id, folder }: Rival): Replaced {
  if (!folder) return { id };
  const first = join("replaced-plugins", basename(folder));
  let to = first;
  for (let number = 2; isTaken(join(home, to)); number++) to = `${first}-${number}`;
  return { id, moved: { from: relative(home, folder), to } };
}
