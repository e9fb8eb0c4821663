import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRecord } from "@hermes/plugin-sdk";
import { disclose, type PluginManifest } from "@hermes/plugin-sdk/host";
import { readUpTo } from "@hermes/plugin-sdk/storage";
import { dashboardFiles } from "./dashboard-files.ts";
import {
  DECLARATION_FILE,
  GENERATOR,
  type GeneratedPlugin,
  PROTOCOL_VERSION,
  stopSignalsFor,
} from "./declaration.ts";
import { renderPluginYaml } from "./plugin-yaml.ts";
import { providedHooks, providedMiddleware, renderShim } from "./shim.ts";

/** `declaration.py` has the same limit. */
const LARGEST_DECLARATION_BYTES = 16 * 1024 * 1024;
export const PACKAGE_ROOT = new URL("../", import.meta.url);

export interface FolderOptions {
  manifest: PluginManifest;
  packageName: string;
  version: string;
  /** The plugin's module, relative to the generated folder. */
  entry: string;
  /** The hooks of the Hermes that it is for. Hermes' checks fail on a name they do not know. */
  knownHooks?: readonly string[] | undefined;
}

function readAsset(path: string): string {
  return readFileSync(new URL(path, PACKAGE_ROOT), "utf8");
}

function bridgeFiles(): [string, string][] {
  return readdirSync(new URL("python/bridge", PACKAGE_ROOT))
    .filter((name) => name.endsWith(".py"))
    .sort()
    .map((name) => [`bridge/${name}`, readAsset(`python/bridge/${name}`)]);
}

/** The files of `<home>/plugins/<name>/`, by relative path. */
export function generatePluginFolder({
  manifest,
  packageName,
  version,
  entry,
  knownHooks,
}: FolderOptions): Map<string, string> {
  const declaration: GeneratedPlugin = {
    generator: GENERATOR,
    protocol: PROTOCOL_VERSION,
    runtimeVersion: JSON.parse(readAsset("package.json")).version,
    packageName,
    version,
    entry: entry.replaceAll("\\", "/"),
    // Every Hermes process reads this file, and none of them needs the script.
    manifest: { ...manifest, page: manifest.page && { ...manifest.page, script: "" } },
    stopSignals: stopSignalsFor(manifest),
  };
  const bridge = bridgeFiles();
  const digest = createHash("sha256").update(JSON.stringify(bridge)).digest("hex").slice(0, 16);
  const hooks = providedHooks(declaration, knownHooks);
  const files = new Map([
    ...bridge,
    ["plugin.yaml", renderPluginYaml(manifest, version, hooks, providedMiddleware(declaration))],
    ["__init__.py", renderShim(declaration, digest)],
    [DECLARATION_FILE, `${JSON.stringify(declaration, null, 2)}\n`],
    ["after-install.md", `~~~text\n${disclose(manifest)}\n~~~\n\nRestart Hermes to load it.\n`],
    // Not in the root, where a package.json makes Hermes offer to run npm.
    ["node/package.json", '{ "type": "module" }\n'],
    ["node/runtime.js", readAsset("dist/node/runtime.js")],
    ...dashboardFiles(manifest, version, readAsset),
  ]);
  if (manifest.cli) files.set("node/terminal.js", readAsset("dist/node/terminal.js"));
  for (const [name, { content }] of Object.entries(manifest.skills)) {
    files.set(`skills/${name}/SKILL.md`, content);
  }
  return files;
}

/** What was generated in `folder`, or `undefined` if something else wrote it. */
export function readGeneratedPlugin(folder: string): GeneratedPlugin | undefined {
  try {
    const bytes = readUpTo(join(folder, DECLARATION_FILE), LARGEST_DECLARATION_BYTES);
    const declaration = JSON.parse(bytes?.toString() ?? "{}");
    return declaration.generator === GENERATOR && isRecord(declaration.manifest)
      ? declaration
      : undefined;
  } catch {
    return undefined;
  }
}
