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
import { findOwnPackage, hasAllOwnPackages, OWN_PLUGINS, shortName } from "./own-packages.ts";
import { packFolder, readTarball } from "./tarball.ts";

/** Where a package comes from. Passing `spec` to `resolveSource` later finds it again. */
export type Source = { spec: string } & (
  | { kind: "own" | "folder"; found: PackageFolder }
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
  const own = findOwnPackage(name);
  const found = [undefined, "latest", own?.manifest.version].includes(version) && own;
  const beside = found && ({ kind: "own", spec: short, found } as const);
  if (beside && name === short && hasAllOwnPackages()) return beside;
  const spec = SCOPE + short + (version ? `@${version}` : "");
  if ((await registries()).servesScope) return { kind: "registry", spec };
  if (beside) return beside;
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
  if (name.startsWith(SCOPE) || OWN_PLUGINS.includes(name) || findOwnPackage(word)) {
    return ourSource(name, version);
  }
  if (existsSync(join(word, "package.json"))) return localSource(userPath(word));
  const meant = OWN_PLUGINS.find((ours) => differsByOneSlip(word.toLowerCase(), ours));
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
