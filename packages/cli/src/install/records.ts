import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { isPluginName } from "@hermes/plugin-sdk/internal";
import * as z from "@hermes/plugin-sdk/zod";
import { parseJson, readSmallFile } from "../files.ts";
import { packageName, SCOPE } from "../packages/manifest.ts";

// What `add` did is recorded in `<home>/node-plugins/package.json`, beside the dependencies.

const FORMAT = 1;

/** What an install consists of. node_modules says that a restore is complete, so it comes last. */
export const PROJECT_PARTS = ["package.json", "package-lock.json", "tarballs", "node_modules"];

const replacedSchema = z.object({
  id: z.string(),
  /** Where its folder was and where it is now, relative to the home. A pip plugin has none. */
  moved: z.object({ from: z.string(), to: z.string() }).optional(),
});

const recordSchema = z.object({
  package: packageName,
  /** What `update` resolves again. */
  source: z.string(),
  replaced: z.array(replacedSchema).default([]),
});

const projectSchema = z.object({
  dependencies: z.record(packageName, z.string()).default({}),
  hermesPlugins: z.object({ plugins: z.record(z.string().refine(isPluginName), recordSchema) }),
});

const formatSchema = z.object({ hermesPlugins: z.object({ format: z.number() }) });

export type Replaced = z.infer<typeof replacedSchema>;

export interface Project {
  dependencies: Record<string, string>;
  /** By plugin name. */
  plugins: Record<string, z.infer<typeof recordSchema>>;
}

export function projectFolder(home: string): string {
  return join(home, "node-plugins");
}

export function readProject(home: string): Project {
  const file = join(projectFolder(home), "package.json");
  const text = readSmallFile(file);
  if (text === undefined) return { dependencies: {}, plugins: Object.create(null) };
  const fix =
    "move the node-plugins folder away and add the plugins again; their data is not in it";
  if (parseJson(text, formatSchema, file, fix).hermesPlugins.format > FORMAT) {
    throw new PluginError(
      "newer_state",
      `${file} was written by a newer hermes-plugins; use that one`,
    );
  }
  const { dependencies, hermesPlugins } = parseJson(text, projectSchema, file, fix);
  return { dependencies, plugins: Object.assign(Object.create(null), hermesPlugins.plugins) };
}

export function projectText({ dependencies, plugins }: Project): string {
  const ours = Object.keys(dependencies).filter((name) => name.startsWith(SCOPE));
  const manifest = {
    name: "hermes-node-plugins",
    description: "Written by hermes-plugins. Change it with add, update and remove.",
    private: true,
    dependencies,
    overrides: Object.fromEntries(ours.map((name) => [name, `$${name}`])),
    hermesPlugins: { format: FORMAT, plugins },
  };
  return `${JSON.stringify(manifest, undefined, 2)}\n`;
}
