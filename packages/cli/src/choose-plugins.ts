import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Plugin, PluginError } from "@hermes/plugin-sdk";
import { describePlugin, type PluginManifest } from "@hermes/plugin-sdk/host";
import { userPath } from "./home.ts";
import { importPlugin } from "./import-plugin.ts";
import { installedPlugins } from "./install/installed.ts";
import type { Invocation } from "./invocation.ts";
import { entryOf, packageName, readPackage, SCOPE } from "./packages/manifest.ts";
import { findOwnPackage } from "./packages/own-packages.ts";

/** A plugin that a command may use. An installed one is not imported until it is needed. */
export interface Choice {
  manifest: PluginManifest;
  load(): Promise<Plugin>;
}

function inNodeModules(name: string, from: string): string | undefined {
  const folder = join(from, "node_modules", name);
  if (existsSync(folder)) return folder;
  return from === dirname(from) ? undefined : inNodeModules(name, dirname(from));
}

/** The module that `--plugin <word>` means. It is never downloaded. */
export function locatePlugin(word: string, home: string): string {
  if (packageName.safeParse(word).success) {
    const own = findOwnPackage(word);
    if (own) return entryOf(own);
    const folder = [SCOPE + word, word].map((name) => inNodeModules(name, resolve())).find(Boolean);
    if (folder) return entryOf(readPackage(folder));
    const installed = installedPlugins(home).find((each) =>
      [each.name, each.packageName].includes(word),
    );
    if (installed && !existsSync(join(word, "package.json"))) return installed.module;
  }
  const path = userPath(word);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats) return stats.isDirectory() ? entryOf(readPackage(path)) : path;
  throw new PluginError(
    "failed",
    `there is no plugin ${word} here, and --plugin downloads nothing; give its folder, or add it first`,
  );
}

/** The plugins named by `--plugin`, or else the installed ones. */
export async function choosePlugins(
  invocation: Invocation,
  home = invocation.home,
): Promise<Choice[]> {
  if (!invocation.has("plugin")) {
    return installedPlugins(home).map(({ manifest, module, name }) => ({
      manifest,
      load: () => importPlugin(module, name),
    }));
  }
  const plugins = new Set<Plugin>();
  for (const word of invocation.all("plugin")) {
    plugins.add(await importPlugin(locatePlugin(word, home), word));
  }
  return [...plugins].map((plugin) => ({
    manifest: describePlugin(plugin),
    load: async () => plugin,
  }));
}
