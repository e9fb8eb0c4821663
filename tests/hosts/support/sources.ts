import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Hermes } from "./hermes.ts";
import { addPlugins, type Home } from "./home.ts";

/** Adds plugins, given by name and source, from folders outside the repository. */
export async function addFromSource(
  { scratch }: Hermes,
  home: Home,
  sources: Record<string, string>,
): Promise<void> {
  const folders = Object.entries(sources).map(([name, source]) => {
    const folder = join(scratch.root, name);
    const peerDependencies = { "@hermes/plugin-sdk": "*" };
    const details = { name, version: "1.0.0", type: "module", main: "index.js", peerDependencies };
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify(details));
    writeFileSync(join(folder, "index.js"), source);
    return folder;
  });
  await addPlugins(home, folders);
}
