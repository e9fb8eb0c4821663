import { lstatSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { settingsFor } from "@hermes/host-hermes";
import { type PluginManifest, pluginDataDir, turnsDir } from "@hermes/plugin-sdk/host";
import picomatch from "picomatch";
import { namesIn } from "../files.ts";
import { userPath } from "../home.ts";

export interface PurgePlan {
  folder: string;
  doomed: { path: string; bytes: number }[];
  spared: string[];
}

type Sorted = Omit<PurgePlan, "folder">;
type Matcher = (entry: string, isFolder: boolean) => boolean;

const TURN_FILES = `{scheduled,${"?".repeat(24)}}.json`;
/** What the SDK writes, or once wrote, for any plugin. */
const SDK_FILES = [
  "{plugin-state,outbox,notices}.json",
  `turns/${TURN_FILES}`,
  ".resume",
  "spool/*.json{,.damaged}",
];
/** A lock is a folder of claims, beside what it guards. */
const LOCK_CLAIMS = "{*.lock,outbox.json.sending}/+([0-9])-*-*-*";

/** Matches the declared files, their unfinished copies and locks, and the folders of all those. */
function matcherFor(declared: readonly string[]): Matcher {
  const files = [...SDK_FILES, ...declared].flatMap((glob) => {
    const cut = glob.lastIndexOf("/") + 1;
    const [folder, name] = [glob.slice(0, cut), glob.slice(cut)];
    if (!name) return `${folder}**`;
    return [glob, `${folder}.${name}{,.*}.tmp`, folder + LOCK_CLAIMS];
  });
  const folders = files.flatMap((glob) =>
    [...glob.matchAll(/\/(?:\*\*$)?/g)].map(({ index, 0: end }) =>
      end === "/" ? glob.slice(0, index) : glob,
    ),
  );
  const [isFile, isKnownFolder] = [
    picomatch(files, { dot: true, nonegate: true }),
    picomatch(folders.filter(Boolean), { dot: true, nonegate: true }),
  ];
  return (entry, isFolder) => (isFolder ? isKnownFolder : isFile)(entry);
}

function joined(parts: readonly Sorted[]): Sorted {
  return {
    doomed: parts.flatMap(({ doomed }) => doomed),
    spared: parts.flatMap(({ spared }) => spared),
  };
}

/** A folder whose entries all go is listed as one. Links are not followed. */
function sortEntry(folder: string, entry: string, written: Matcher): Sorted {
  const path = join(folder, entry);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return joined([]);
  if (!written(entry, stats.isDirectory())) return { doomed: [], spared: [path] };
  if (!stats.isDirectory()) return { doomed: [{ path, bytes: stats.size }], spared: [] };
  const inside = joined(
    namesIn(path).map((name) => sortEntry(folder, `${entry}/${name}`, written)),
  );
  if (inside.spared.length > 0) return inside;
  const bytes = inside.doomed.reduce((sum, each) => sum + each.bytes, 0);
  return { doomed: [{ path, bytes }], spared: [] };
}

/** Sorts a plugin's data into what it is known to have written for itself, and all the rest. */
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
  const written = matcherFor(manifest.files ?? []);
  const parts = namesIn(folder).map((name) =>
    isSpared(name)
      ? { doomed: [], spared: [join(folder, name)] }
      : sortEntry(folder, name, written),
  );
  return { folder, ...joined(parts) };
}

/** The same for the record of turns that plugins share. */
export function planTurnsPurge(home: string): PurgePlan {
  const folder = turnsDir(home);
  const written = matcherFor([TURN_FILES]);
  return { folder, ...joined(namesIn(folder).map((name) => sortEntry(folder, name, written))) };
}
