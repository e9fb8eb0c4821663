import { lstatSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { settingsFor } from "@hermes/host-hermes";
import { type PluginManifest, pluginDataDir } from "@hermes/plugin-sdk/host";
import { namesIn } from "../files.ts";
import { userPath } from "../home.ts";

export interface PurgePlan {
  folder: string;
  doomed: { path: string; bytes: number }[];
  spared: string[];
}

function bytesIn(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return namesIn(path).reduce((sum, name) => sum + bytesIn(join(path, name)), 0);
}

/** Sorts a plugin's data into what it wrote for itself and what is the user's own. */
export function planPurge(home: string, manifest: PluginManifest, config: unknown): PurgePlan {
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
  const names = namesIn(folder);
  return {
    folder,
    doomed: names
      .filter((name) => !isSpared(name))
      .map((name) => ({ path: join(folder, name), bytes: bytesIn(join(folder, name)) })),
    spared: names.filter(isSpared).map((name) => join(folder, name)),
  };
}
