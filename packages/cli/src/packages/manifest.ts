import { statSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { resolve as resolveExport } from "resolve.exports";
import { parseJson, readSmallFile } from "../files.ts";

export const SCOPE = "@hermes/";
export const SDK = "@hermes/plugin-sdk";

const ranges = z.record(z.string(), z.string()).optional();

/** It becomes a path under node_modules, so it may not climb out. */
export const packageName = z.string().regex(/^(?:@\w[\w.-]*\/)?\w[\w.-]*$/, "not an npm name");

const manifestSchema = z.looseObject({
  name: packageName,
  version: z.string().regex(/^\d[\w.+-]*$/, "not a version"),
  main: z.string().optional(),
  dependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  peerDependenciesMeta: z
    .record(z.string(), z.looseObject({ optional: z.unknown().optional() }))
    .optional(),
});

export type PackageManifest = z.infer<typeof manifestSchema>;

/** An unpacked npm package. */
export interface PackageFolder {
  folder: string;
  manifest: PackageManifest;
}

export function parseManifest(text: string, what: string): PackageManifest {
  return parseJson(text, manifestSchema, what, "correct it");
}

export function readPackage(folder: string): PackageFolder {
  const file = join(folder, "package.json");
  const text = readSmallFile(file);
  if (text === undefined) {
    throw new PluginError(
      "invalid_plugin",
      `${folder} is not an npm package: it has no package.json`,
    );
  }
  return { folder, manifest: parseManifest(text, file) };
}

/** The file that importing the package loads. */
export function entryOf({ folder, manifest }: PackageFolder): string {
  let exported: string | undefined;
  try {
    const hasOnlyCommonJs = !/"(?:import|default)":/.test(JSON.stringify(manifest.exports ?? ""));
    exported = resolveExport(manifest, ".", { require: hasOnlyCommonJs })?.[0];
  } catch {
    throw new PluginError(
      "invalid_plugin",
      `${manifest.name} is not a plugin: it has no main export`,
    );
  }
  const main = join(folder, exported ?? manifest.main ?? "index.js");
  const entry = [main, `${main}.js`, join(main, "index.js")].find((path) => {
    try {
      return statSync(path).isFile();
    } catch {
      return false;
    }
  });
  if (entry) return entry;
  throw new PluginError(
    "invalid_plugin",
    `${manifest.name} is not a plugin, or is not built: ${exported ?? manifest.main ?? "index.js"} is missing from it`,
  );
}

/** The packages of our scope that npm would fetch along with this one. */
export function scopedNeeds(manifest: PackageManifest): string[] {
  const peers = Object.keys(manifest.peerDependencies ?? {}).filter(
    (name) => !manifest.peerDependenciesMeta?.[name]?.optional,
  );
  const others = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
  return [...others, ...peers].filter((name) => name.startsWith(SCOPE));
}
