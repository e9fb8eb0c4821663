import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "@hermes/plugin-sdk";
import { asPlugin, type HostDeclaration } from "@hermes/plugin-sdk/host";
import { packageFolders } from "../workspace.mjs";

type Target = string | { types?: string; module?: string; default?: string };

interface PackageManifest {
  name: string;
  version: string;
  bin?: Record<string, string>;
  exports?: Record<string, Target>;
}

export interface Package {
  /** The folder's name, which is the package's without its scope. */
  name: string;
  folder: string;
  manifest: PackageManifest;
}

export interface LoadedPackage extends Package {
  plugin?: Plugin;
  host?: HostDeclaration;
}

export function readPackage(folder: string): Package {
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return { name: basename(folder), folder, manifest };
}

export function findPackages(): Package[] {
  return packageFolders().sort().map(readPackage);
}

/** The JavaScript file behind each import name of a package. */
export function entryPoints({ manifest }: Package): { specifier: string; file: string }[] {
  return Object.entries(manifest.exports ?? {})
    .map(([path, target]) => ({
      specifier: manifest.name + path.slice(1),
      file: typeof target === "string" ? target : (target.module ?? target.default ?? ""),
    }))
    .filter(({ file }) => file.endsWith(".js"));
}

async function load(found: Package): Promise<LoadedPackage> {
  const source = join(found.folder, "src", "index.ts");
  if (!existsSync(source)) return found;
  const module = await import(pathToFileURL(source).href);
  return found.name.startsWith("host-")
    ? { ...found, host: module.declaration }
    : { ...found, plugin: module.default && asPlugin(module.default) };
}

/** Every package, with the plugin or host that its source declares. */
export function loadPackages(): Promise<LoadedPackage[]> {
  return Promise.all(findPackages().map(load));
}
