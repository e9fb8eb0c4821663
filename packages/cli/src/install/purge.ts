import { lstatSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { settingsFor } from "@hermes/host-hermes";
import { type PluginManifest, pluginDataDir } from "@hermes/plugin-sdk/host";
import { namesIn } from "../files.ts";
import { userPath } from "../home.ts";
import { writtenBy } from "./written-files.ts";

export interface PurgePlan {
  folder: string;
  doomed: { path: string; bytes: number }[];
  spared: string[];
}

type Sorted = Omit<PurgePlan, "folder">;

function joined(parts: readonly Sorted[]): Sorted {
  return {
    doomed: parts.flatMap(({ doomed }) => doomed),
    spared: parts.flatMap(({ spared }) => spared),
  };
}

/** A folder whose entries all go is listed as one. Links are not followed. */
function sortEntry(folder: string, entry: string, written: RegExp): Sorted {
  const path = join(folder, entry);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return joined([]);
  if (!written.test(stats.isDirectory() ? `${entry}/` : entry))
    return { doomed: [], spared: [path] };
  if (!stats.isDirectory()) return { doomed: [{ path, bytes: stats.size }], spared: [] };
  const inside = joined(
    namesIn(path).map((name) => sortEntry(folder, `${entry}/${name}`, written)),
  );
  if (inside.spared.length > 0) return inside;
  const bytes = inside.doomed.reduce((sum, each) => sum + each.bytes, 0);
  return { doomed: [{ path, bytes }], spared: [] };
}

/** Sorts a plugin's data into what it is known to have written for itself, and all the rest. */
export function planPurge(
  home: string,
  manifest: PluginManifest,
  config: unknown,
  ledgerFile?: string,
): PurgePlan {
  const folder = pluginDataDir(home, manifest.name);
  // A setting can move the user's notes to another place inside the folder.
  const chosen = Object.values(settingsFor(config, manifest))
    .filter((value): value is string => typeof value === "string" && value !== "")
    .flatMap((value) => [userPath(value, folder), userPath(value, home)]);
  const owned = [...manifest.userFiles.map((path) => resolve(folder, path)), ...chosen].map(
    (path) => relative(folder, path).split(sep)[0],
  );
  const keepsAll = manifest.userFiles.length > 0 && owned.includes("");
  const isSpared = (name: string): boolean => keepsAll || owned.includes(name);
  const written = writtenBy(manifest.name, ledgerFile);
  const parts = namesIn(folder).map((name) =>
    isSpared(name)
      ? { doomed: [], spared: [join(folder, name)] }
      : sortEntry(folder, name, written),
  );
  return { folder, ...joined(parts) };
}
