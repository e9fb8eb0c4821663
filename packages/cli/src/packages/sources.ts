import { existsSync, statSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PluginError } from "@hermes/plugin-sdk";
import { namesIn } from "../files.ts";
import { userPath } from "../home.ts";
import {
  entryOf,
  type PackageFolder,
  type PackageManifest,
  readPackage,
  SCOPE,
} from "./manifest.ts";
import { npmPack, registries } from "./npm.ts";
import { findOnShelf, isShelfComplete, OUR_PLUGINS, shortName } from "./shelf.ts";
import { packFolder, readTarball } from "./tarball.ts";

/** Where a package comes from. Passing `spec` to `resolveSource` later finds it again. */
export type Source = { spec: string } & (
  | { kind: "shelf" | "folder"; found: PackageFolder }
  | { kind: "tarball" | "registry" | "remote" }
);

export interface Fetched {
  manifest: PackageManifest;
  tarball: string;
}

const PATH_LIKE = /^(?:\.\.?(?:$|[/\\])|[/\\~]|[a-z]:[/\\]|file:)|^[^:]*\.(?:tgz|tar\.gz|tar)$/i;
const REGISTRY_SPEC = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@([^:/]+))?$/;

function localSource(path: string): Source {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new PluginError("failed", `there is no folder or tarball at ${path}`);
  if (!stats.isDirectory()) return { kind: "tarball", spec: path };
  return { kind: "folder", spec: path, found: readPackage(path) };
}

function differsByOneSlip(typed: string, name: string): boolean {
  let start = 0;
  while (start < name.length && typed[start] === name[start]) start++;
  return [0, 1, 2].some((a) =>
    [0, 1, 2].some((b) => typed.slice(start + a) === name.slice(start + b)),
  );
}

async function ourSource(name: string, version: string | undefined): Promise<Source> {
  const short = shortName(name);
  const shelved = findOnShelf(name);
  const found = [undefined, "latest", shelved?.manifest.version].includes(version) && shelved;
  const fromShelf = found && ({ kind: "shelf", spec: short, found } as const);
  if (fromShelf && name === short && isShelfComplete()) return fromShelf;
  const spec = SCOPE + short + (version ? `@${version}` : "");
  if ((await registries()).servesScope) return { kind: "registry", spec };
  if (fromShelf) return fromShelf;
  throw new PluginError(
    "refused",
    `${spec} did not come with this command, and ${SCOPE} packages are not taken from the public registry; use a checkout or a git install of Hermes Plugins, give a tarball, or set a registry for the scope in .npmrc`,
  );
}

/** Decides what a word after `add` means. Nothing is downloaded. */
export async function resolveSource(word: string): Promise<Source> {
  if (word.startsWith("file://")) return localSource(fileURLToPath(word));
  if (PATH_LIKE.test(word)) return localSource(userPath(word.replace(/^file:/, "")));
  const [, name = "", version] = REGISTRY_SPEC.exec(word) ?? [];
  if (name.startsWith(SCOPE) || OUR_PLUGINS.includes(name) || findOnShelf(word)) {
    return ourSource(name, version);
  }
  if (existsSync(join(word, "package.json"))) return localSource(userPath(word));
  const meant = OUR_PLUGINS.find((ours) => differsByOneSlip(word.toLowerCase(), ours));
  if (meant && !version) {
    throw new PluginError(
      "usage",
      `there is no plugin ${word}; did you mean ${meant}? For the npm package ${word}, write ${word}@latest`,
    );
  }
  if (name) return { kind: "registry", spec: word };
  if (/^(?:git(?:\+\w+|hub|lab)?|bitbucket|https?):\S+$/.test(word))
    return { kind: "remote", spec: word };
  throw new PluginError(
    "usage",
    `"${word}" is not a plugin's name, an npm spec, a folder or a tarball; start a path with ./ and a repository with github:`,
  );
}

/** Gets the source's tarball. Any new file goes under `work`. */
export async function fetchSource(source: Source, work: string): Promise<Fetched> {
  const into = await mkdtemp(join(work, "fetch-"));
  let tarball = source.spec;
  if ("found" in source) {
    entryOf(source.found);
    tarball = await packFolder(source.found, into);
  } else if (source.kind !== "tarball") {
    await npmPack(source.spec, into);
    tarball = join(into, namesIn(into)[0] ?? "");
  }
  return { manifest: await readTarball(tarball), tarball };
}
