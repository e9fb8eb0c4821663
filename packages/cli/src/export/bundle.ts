import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { type BuildFailure, build, type Plugin as Extension } from "esbuild";
import { type PackageFolder, readPackage, SDK } from "../packages/manifest.ts";
import { ownPackage } from "../packages/own-packages.ts";

export const BUNDLE_FOLDER = "node/plugin";
export const BUNDLE_ENTRY = `${BUNDLE_FOLDER}/index.js`;

/** Libraries written as CommonJS call `require` for Node's own modules. */
export const REQUIRE =
  'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);';

export interface Bundle {
  /** By path in the plugin's folder. */
  files: Map<string, string>;
  /** The packages whose code is in it. */
  packages: PackageFolder[];
}

/** As with `add`, a plugin gets the SDK that came with this command. */
const ownSdk: Extension = {
  name: "own-sdk",
  setup(bundler): void {
    const resolveDir = ownPackage().folder;
    bundler.onResolve({ filter: new RegExp(`^${SDK}(?:/|$)`) }, ({ path, kind, pluginData }) =>
      pluginData ? undefined : bundler.resolve(path, { kind, resolveDir, pluginData: true }),
    );
  },
};

/** The nearest package above `path`. A package.json that only sets `type` is passed over. */
export function packageHolding(path: string): PackageFolder | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  try {
    return readPackage(folder);
  } catch {
    return packageHolding(folder);
  }
}

function explain(error: unknown, label: string): PluginError {
  const faults = (error as Partial<BuildFailure>).errors?.slice(0, 5).map(({ text }) => text);
  return new PluginError(
    "invalid_plugin",
    `${label} cannot be bundled: ${faults?.join("; ") ?? errorMessage(error)}. Install its dependencies first; a native module cannot be bundled`,
    { cause: error },
  );
}

/** Joins a module and its libraries into unminified JavaScript. Lazy imports stay lazy. */
export async function bundle(entry: string, label: string): Promise<Bundle> {
  const base = dirname(entry);
  const { outputFiles, metafile } = await build({
    entryPoints: { index: entry },
    absWorkingDir: base,
    outdir: "bundle",
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    banner: { js: REQUIRE },
    plugins: [ownSdk],
    logLevel: "silent",
  }).catch((error: unknown) => {
    throw explain(error, label);
  });

  // The bundler names each source by its path on this machine, which is nobody else's business.
  const packages = new Map<string, PackageFolder>();
  const names = new Map<string, string>();
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  for (const input of new Set(used)) {
    const path = resolve(base, input);
    const holder = existsSync(path) ? packageHolding(path) : undefined;
    if (holder) packages.set(holder.folder, holder);
    const name = holder
      ? join(holder.manifest.name, relative(holder.folder, path))
      : basename(path);
    names.set(input, name.replaceAll("\\", "/"));
  }
  const rename = (line: string, before: string, path: string): string =>
    names.has(path) ? before + names.get(path) : line;
  const files = outputFiles.map(({ path, text }): [string, string] => [
    `${BUNDLE_FOLDER}/${basename(path)}`,
    text.replace(/^(\/\/ )(.+)$/gm, rename).replace(/^( {2}(?:async )?")(.+)(?="\()/gm, rename),
  ]);
  return { files: new Map(files), packages: [...packages.values()] };
}
