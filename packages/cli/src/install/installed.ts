import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { type GeneratedPlugin, readGeneratedPlugin } from "@hermes/host-hermes";
import { namesIn } from "../files.ts";
import { restoreProject } from "./archive.ts";

/** A generated folder in `<home>/plugins/`. */
export interface Installed extends GeneratedPlugin {
  name: string;
  folder: string;
  /** The absolute path of its module. */
  module: string;
  /** False for an exported plugin, which carries its own code and is Hermes' to update. */
  wasAdded: boolean;
}

export function wasAdded(folder: string): boolean {
  return readGeneratedPlugin(folder)?.entry.includes("node-plugins/node_modules/") ?? false;
}

export function pluginFolder(home: string, name: string): string {
  return join(home, "plugins", name);
}

/** In a restored or cloned home, this first brings back the plugins' code. */
export function installedPlugins(home: string): Installed[] {
  restoreProject(home);
  return namesIn(join(home, "plugins")).flatMap((entry) => {
    const generated = readGeneratedPlugin(pluginFolder(home, entry));
    if (!generated) return [];
    const folder = pluginFolder(home, entry);
    const module = resolve(realpathSync(folder), generated.entry);
    return {
      ...generated,
      name: generated.manifest.name,
      folder,
      module,
      wasAdded: wasAdded(folder),
    };
  });
}
