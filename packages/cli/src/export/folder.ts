import { join } from "node:path";
import { type FolderOptions, generatePluginFolder } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { writeFiles } from "../files.ts";
import { inspect } from "../inspect.ts";
import { BUNDLE_ENTRY, type Bundle } from "./bundle.ts";

/**
 * Writes a Hermes plugin that carries its own code into `folder`. The declaration is read from the
 * written bundle, which shows that it loads on its own.
 */
export async function writeBundledPlugin(
  folder: string,
  { files }: Bundle,
  options: Omit<FolderOptions, "manifest" | "entry">,
): Promise<PluginManifest> {
  writeFiles(folder, [...files, ["node/package.json", '{ "type": "module" }\n']]);
  const subject = { entry: join(folder, BUNDLE_ENTRY), label: options.packageName };
  const inspection = (await inspect([subject]))[0]?.[1];
  if (!inspection?.loads) {
    throw new PluginError("invalid_plugin", inspection?.reason ?? "the bundle did not load");
  }
  const { manifest } = inspection;
  writeFiles(folder, generatePluginFolder({ ...options, manifest, entry: BUNDLE_ENTRY }));
  return manifest;
}
