import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PluginError } from "@hermes/plugin-sdk";
import { isPluginName } from "@hermes/plugin-sdk/internal";
import { type PackageFolder, readPackage, SCOPE, SDK, scopedNeeds } from "./manifest.ts";

// Our packages lie beside this one: in `packages/` of a checkout, and in `node_modules/@hermes/`
// anywhere else.

/**
 * The plugins released with this command, whether or not they are here: the build reads them from
 * their manifests. On npm these bare names are not ours, so they are never looked up there.
 */
export const OWN_PLUGINS: readonly string[] = process.env.BUILT_WITH_PLUGINS?.split(",") ?? [];

export function ownPackage(): PackageFolder {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder)) {
    folder = dirname(folder);
  }
  return readPackage(folder);
}

/** A checkout and a git install carry every package, so they need no registry for ours. */
export function hasAllOwnPackages(): boolean {
  const above = dirname(dirname(ownPackage().folder));
  return ["pnpm-workspace.yaml", join("..", "standalone.json")].some((mark) =>
    existsSync(join(above, mark)),
  );
}

export function shortName(name: string): string {
  return name.startsWith(SCOPE) ? name.slice(SCOPE.length) : name;
}

/** The copy of the SDK that this command runs on. */
export function sdkPackage(): PackageFolder {
  return readPackage(dirname(createRequire(import.meta.url).resolve(`${SDK}/package.json`)));
}

/** `name` may have the scope or not. */
export function findOwnPackage(name: string): PackageFolder | undefined {
  const short = shortName(name);
  if (SCOPE + short === SDK) return sdkPackage();
  const folder = join(dirname(ownPackage().folder), short);
  if (!isPluginName(short) || !existsSync(join(folder, "package.json"))) return undefined;
  const found = readPackage(folder);
  return [SCOPE + short, name].includes(found.manifest.name) ? found : undefined;
}

/** The named packages and all of ours that they need. */
export function withScopedNeeds(names: readonly string[]): PackageFolder[] {
  const found = new Map<string, PackageFolder>();
  const queue = new Set(names);
  for (const name of queue) {
    const each = findOwnPackage(name);
    if (!each) {
      const ours = OWN_PLUGINS.filter(findOwnPackage).join(", ") || "none";
      throw new PluginError(
        "failed",
        `${name} did not come with this command; its plugins are: ${ours}`,
      );
    }
    found.set(each.manifest.name, each);
    for (const need of scopedNeeds(each.manifest)) queue.add(need);
  }
  return [...found.values()];
}
