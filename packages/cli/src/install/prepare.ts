import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { generatePluginFolder } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import satisfies from "semver/functions/satisfies.js";
import { isTaken, writeFiles } from "../files.ts";
import { inspect } from "../inspect.ts";
import type { Invocation } from "../invocation.ts";
import { entryOf, SDK } from "../packages/manifest.ts";
import type { Fetched } from "../packages/sources.ts";
import { installedPlugins, pluginFolder } from "./installed.ts";
import type { StagedProject } from "./project.ts";
import type { Transaction } from "./transaction.ts";

// The steps that `add` and `update` share.

export interface Wanted extends Fetched {
  /** What `update` will resolve again. */
  spec: string;
}

/** A plugin that is installed in the staged project and is known to load. */
export interface Candidate {
  packageName: string;
  version: string;
  spec: string;
  entry: string;
  manifest: PluginManifest;
  /** Whether its package differs from the one in use. */
  isNewCode: boolean;
}

/** Installs the packages without running any of their code. Returns the names of those that changed. */
export async function stage(staged: StagedProject, wanted: readonly Wanted[]): Promise<string[]> {
  const changed: string[] = [];
  for (const each of wanted) if (await staged.require(each)) changed.push(each.manifest.name);
  if (staged.wantsStoreDriver) await staged.requireStoreDriver();
  await staged.supplyScope(wanted);
  await staged.install();
  return changed;
}

function sdkMismatch(staged: StagedProject, packageName: string): string {
  const range = staged.installed(packageName).manifest.peerDependencies?.[SDK];
  const { version } = staged.installed(SDK).manifest;
  return range === undefined || satisfies(version, range)
    ? ""
    : `\nIt asks for ${SDK} ${range}, and this command brings ${version}.`;
}

/** Loads the staged packages, which runs their code, to learn what they declare. */
export async function examine(
  staged: StagedProject,
  wanted: readonly Wanted[],
  changed: readonly string[],
): Promise<Candidate[]> {
  const subjects = wanted.map(({ manifest: { name, version }, spec }) => ({
    label: name,
    entry: entryOf(staged.installed(name)),
    version,
    spec,
  }));
  return (await inspect(subjects)).map(([{ label, ...subject }, inspection]) => {
    if (!inspection.loads) {
      throw new PluginError("invalid_plugin", inspection.reason + sdkMismatch(staged, label));
    }
    const { manifest } = inspection;
    return { ...subject, packageName: label, manifest, isNewCode: changed.includes(label) };
  });
}

/** Refuses plugins that could not run beside each other or beside the installed ones. */
export function checkNames(
  { home, builtInNames }: Invocation,
  staged: StagedProject,
  candidates: readonly Candidate[],
): void {
  const refuse = (message: string): never => {
    throw new PluginError("refused", message);
  };
  const names = candidates.map(({ manifest }) => manifest.name);
  const staying = installedPlugins(home).filter(({ name }) => !names.includes(name));
  const all = [...staying, ...candidates];
  for (const candidate of candidates) {
    const { name, commands } = candidate.manifest;
    if (builtInNames.includes(name))
      refuse(`a plugin cannot be named ${name}, which is a built-in command; rename it`);
    for (const [other, record] of Object.entries(staged.project.plugins)) {
      if ((other === name) === (record.package === candidate.packageName)) continue;
      refuse(
        `${other} is installed from the package ${record.package}, which clashes with ${name} from ${candidate.packageName}; remove ${other} first (its data stays)`,
      );
    }
    for (const { manifest } of all.filter((other) => other !== candidate)) {
      const shared = commands.find((own) => manifest.commands.some((its) => its.name === own.name));
      if (manifest.name === name)
        refuse(`two of these packages hold a plugin named ${name}; add one`);
      if (shared)
        refuse(`${name} and ${manifest.name} both have the command /${shared.name}; keep one`);
    }
  }
}

/** Generates the plugin's folder and plans its move into `plugins/`. */
export function planFolder(
  { home, staged, transaction }: { home: string; staged: StagedProject; transaction: Transaction },
  { manifest, packageName, version, entry }: Candidate,
  knownHooks: readonly string[] | undefined,
): void {
  // `plugins` may be a link, and `..` then leads out of its target.
  const plugins = join(realpathSync(home), "plugins");
  const folder = join(isTaken(plugins) ? realpathSync(plugins) : plugins, manifest.name);
  const module = join(realpathSync(home), "node-plugins", relative(staged.folder, entry));
  const options = { manifest, packageName, version, entry: relative(folder, module), knownHooks };
  const draft = pluginFolder(transaction.work, manifest.name);
  writeFiles(draft, generatePluginFolder(options));
  transaction.replace(pluginFolder(home, manifest.name), draft);
}
