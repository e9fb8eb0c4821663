import { existsSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { PluginError } from "@hermes/plugin-sdk";
import { type BuildResult, context, type Plugin as Extension, formatMessages } from "esbuild";
import { REQUIRE } from "../export/bundle.ts";
import { SDK } from "../packages/manifest.ts";
import { ownPackage } from "../packages/own-packages.ts";

const ENTRIES = ["src/index.ts", "index.ts", "src/index.js", "index.js"];

export type Compiled = { code: string; map: string } | { faults: string };

export function sourceIn(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return path;
  const entry = ENTRIES.map((name) => join(path, name)).find(existsSync);
  if (entry) return entry;
  throw new PluginError(
    "usage",
    `${path} ${stats ? "has no src/index.ts" : "does not exist"}; give a plugin's folder or its source file`,
  );
}

/** Libraries are imported from where they lie. As with `add`, the SDK is this command's. */
const librariesInPlace: Extension = {
  name: "libraries-in-place",
  setup(bundler): void {
    bundler.onResolve({ filter: /^[^.]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData) return undefined;
      const isSdk = path === SDK || path.startsWith(`${SDK}/`);
      const from = isSdk ? ownPackage().folder : resolveDir;
      const found = await bundler.resolve(path, { kind, resolveDir: from, pluginData: true });
      const isLibrary = isSdk || (!isAbsolute(path) && /[/\\]node_modules[/\\]/.test(found.path));
      if (!isLibrary || !isAbsolute(found.path)) return undefined;
      const isRequired = kind === "require-call";
      return { path: isRequired ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

async function outcome(
  { errors, outputFiles = [] }: BuildResult,
  folder: string,
): Promise<Compiled> {
  if (errors.length > 0) {
    const faults = await formatMessages(errors.slice(0, 5), { kind: "error" });
    return { faults: faults.join("").trimEnd() };
  }
  const text = (ending: string): string =>
    outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  const map = JSON.parse(text(".map"));
  // Absolute, so that the module can be put anywhere.
  map.sources = map.sources.map((path: string) => resolve(folder, decodeURIComponent(path)));
  return { code: text(".js"), map: JSON.stringify(map) };
}

/**
 * Compiles `source` now and after each save, one version at a time, until `signal` aborts.
 * `wrapper` is a module to compile in its place.
 */
export async function watchSource(
  { source, wrapper }: { source: string; wrapper?: string },
  signal: AbortSignal,
  onVersion: (compiled: Compiled) => Promise<void>,
): Promise<void> {
  let stop = (_failure?: unknown): void => undefined;
  const stopped = new Promise<void>((end, fail) => {
    stop = (failure) => (signal.aborted ? end() : fail(failure));
    signal.addEventListener("abort", stop);
    if (signal.aborted) end();
  });
  let latest: Promise<void> | undefined;
  const onEnd = async (result: BuildResult): Promise<void> => {
    if (!signal.aborted) latest = outcome(result, dirname(source)).then(onVersion).catch(stop);
    await latest;
  };
  const builder = await context({
    ...(wrapper
      ? { stdin: { contents: wrapper, resolveDir: dirname(source), sourcefile: "dev" } }
      : { entryPoints: [source] }),
    outfile: join(dirname(source), "compiled.js"),
    write: false,
    bundle: true,
    sourcemap: "external",
    sourcesContent: false,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // As Node resolves them.
    mainFields: ["main"],
    conditions: [],
    external: ["file:*"],
    banner: { js: REQUIRE },
    plugins: [librariesInPlace, { name: "versions", setup: (build) => build.onEnd(onEnd) }],
    logLevel: "silent",
  });
  try {
    await builder.watch();
    await stopped;
  } finally {
    await latest;
    // Ctrl+C in a terminal ends the compiler's process too, which then never answers.
    void builder.dispose().catch(() => undefined);
  }
}
