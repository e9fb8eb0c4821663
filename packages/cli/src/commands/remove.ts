import { rmSync } from "node:fs";
import { join } from "node:path";
import { openHermesConfig } from "@hermes/host-hermes";
import { logFiles, logsFolder } from "@hermes/host-hermes/logs";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { type PluginManifest, pluginDataDir, turnsDir } from "@hermes/plugin-sdk/host";
import { isPluginName } from "@hermes/plugin-sdk/internal";
import { ledgerGlobs } from "@hermes/plugin-sdk/storage";
import { isTaken, namesIn } from "../files.ts";
import { choosesSharedStore } from "../home-store.ts";
import { importPlugin } from "../import-plugin.ts";
import { inspect } from "../inspect.ts";
import { commitWithLists, enabledIds } from "../install/enablement.ts";
import { type Installed, installedPlugins, pluginFolder } from "../install/installed.ts";
import { notAdded, pluginNamed } from "../install/names.ts";
import { StagedProject } from "../install/project.ts";
import { type PurgePlan, planPurge, planTurnsPurge } from "../install/purge.ts";
import type { Project, Replaced } from "../install/records.ts";
import { inTransaction, type Transaction } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { entryOf } from "../packages/manifest.ts";
import { findOwnPackage } from "../packages/own-packages.ts";
import { pluginTerminal } from "../plugin-output.ts";
import { confirm, counted, print, printable, RESTART, shellWord, tell } from "../terminal.ts";
import { withTerminalHost } from "../terminal-host.ts";

interface Leaving {
  name: string;
  record: Project["plugins"][string] | undefined;
  generated: Installed | undefined;
}

function findLeaving(invocation: Invocation, project: Project): Leaving[] {
  const { home, operands } = invocation;
  const installed = installedPlugins(home).filter(({ wasAdded }) => wasAdded);
  return [...new Set(operands.map((word) => pluginNamed(project, word)))].map((name) => {
    if (!isPluginName(name))
      throw new PluginError(
        "usage",
        `"${name}" is no plugin's name; see ${invocation.suggest("list")}`,
      );
    const record = project.plugins[name];
    const generated = installed.find((each) => each.name === name);
    const mayHaveTurns = isTaken(turnsDir(home)) && findOwnPackage(name);
    const hasOnlyData =
      ([pluginDataDir(home, name), ...logFiles(logsFolder(home), name)].some(isTaken) ||
        mayHaveTurns) &&
      !isTaken(pluginFolder(home, name));
    if (record || generated || (hasOnlyData && invocation.has("purge")))
      return { name, record, generated };
    throw notAdded(invocation, project, name, "remove");
  });
}

/**
 * Only a plugin's declaration tells which files it wrote, so none is purged without one. A release
 * from before `files` is helped out by its ledger, and by the newer copy beside this command.
 */
async function declarationOf(home: string, { name, generated }: Leaving): Promise<PluginManifest> {
  const found = findOwnPackage(name);
  const isOurs = found && (!generated || generated.packageName === found.manifest.name);
  const entries = [generated?.module, isOurs && entryOf(found)];
  const results = await inspect(entries.flatMap((entry) => (entry ? { entry, label: name } : [])));
  const loaded = results.flatMap(([, inspection]) => (inspection.loads ? inspection : []));
  const manifest = loaded[0]?.manifest ?? generated?.manifest;
  const files = loaded.flatMap(
    ({ manifest, ledgerFile }) => manifest.files ?? (ledgerFile ? ledgerGlobs(ledgerFile) : []),
  );
  if (manifest) return { ...manifest, files: [...(manifest.files ?? []), ...files] };
  throw new PluginError(
    "refused",
    `${name} is not here to say which of its files are your own; look through ${pluginDataDir(home, name)} and delete it yourself`,
  );
}

const needsTurns = ({ needs }: PluginManifest): boolean => needs.includes("turns");

async function agreeToPurge(
  invocation: Invocation,
  leaving: readonly Leaving[],
): Promise<PurgePlan[]> {
  const { home } = invocation;
  const config = await openHermesConfig(home).read();
  const manifests: PluginManifest[] = [];
  for (const each of leaving) manifests.push(await declarationOf(home, each));
  const plans = manifests.map((manifest) => planPurge(home, manifest, config));
  const staying = installedPlugins(home).filter(
    (each) => !leaving.some(({ name }) => name === each.name),
  );
  if (manifests.some(needsTurns) && !staying.some(({ manifest }) => needsTurns(manifest)))
    plans.push(planTurnsPurge(home));
  const doomed = plans.flatMap((plan) => plan.doomed);
  for (const { path, bytes } of doomed)
    print(printable(`To delete: ${path} (${counted(bytes, "byte")})`));
  for (const path of plans.flatMap(({ spared }) => spared))
    print(printable(`Keeping what may be your own: ${path}`));
  if (choosesSharedStore(home)) {
    print(
      "Keeping what is in PostgreSQL, which other instances may use; docs/scaling.md says how to delete it.",
    );
  }
  if (doomed.length > 0 && !invocation.has("yes")) await confirm("Delete this data for good?");
  return plans;
}

/** Returns whether everything was taken back. A broken plugin must still be removable. */
async function uninstall(
  invocation: Invocation,
  { name, module, manifest }: Installed,
): Promise<boolean> {
  const { home } = invocation;
  try {
    const [[, inspection] = []] = await inspect([{ entry: module, label: name }]);
    if (inspection?.loads === false && manifest.needs.includes("config"))
      throw new Error(inspection.reason);
    if (!inspection?.loads || !inspection.hasUninstall) return true;
    const plugins = [await importPlugin(module, name)];
    const code = await withTerminalHost({ home, plugins }, (dispatcher) =>
      dispatcher.uninstall(name, pluginTerminal(invocation, name)),
    );
    if (code === 0) return true;
  } catch (error) {
    tell(errorMessage(error));
  }
  tell(
    `${name} could not take back its changes; look for its entries in ${join(home, "config.yaml")}.`,
  );
  return false;
}

function howToRestore(home: string, { id, moved }: Replaced): string {
  const paths = moved && [moved.to, moved.from].map((path) => shellWord(join(home, path)));
  return [
    `To restore the ${id} that it replaced:`,
    ...(paths ? [`  mv ${paths.join(" ")}`] : []),
    `  hermes plugins enable ${shellWord(id)}`,
  ].join("\n");
}

async function remove(invocation: Invocation, transaction: Transaction): Promise<number> {
  const { home } = invocation;
  const staged = await StagedProject.open(home, transaction);
  const leaving = findLeaving(invocation, staged.project);
  const plans = invocation.has("purge") ? await agreeToPurge(invocation, leaving) : [];
  const forget: string[] = [];
  let isClean = true;
  for (const { name, record, generated } of leaving) {
    if (generated && !(await uninstall(invocation, generated))) isClean = false;
    if (generated) transaction.delete(generated.folder);
    // Another plugin of that name may have been put back by hand, and stays enabled.
    if (generated || !isTaken(pluginFolder(home, name))) forget.push(name);
    for (const file of logFiles(logsFolder(home), name)) transaction.delete(file);
    if (record) await staged.drop(record.package);
    delete staged.project.plugins[name];
  }
  if (Object.keys(staged.project.plugins).length > 0) {
    await staged
      .install(["--offline"])
      .catch(() => tell("Its libraries stay until the next update."));
  }
  await staged.publish();
  await commitWithLists(home, transaction, { forget });

  for (const { folder, doomed } of plans) {
    for (const { path } of doomed) rmSync(path, { recursive: true, force: true });
    if (namesIn(folder).length === 0) rmSync(folder, { recursive: true, force: true });
  }
  for (const { name, record, generated } of leaving) {
    const data = pluginDataDir(home, name);
    const staying = isTaken(data)
      ? `; ${plans.length > 0 ? "what was kept" : "its data"} stays in ${data}`
      : "";
    print(`${record || generated ? "Removed" : "Purged the data of"} ${name}${staying}`);
    for (const replaced of record?.replaced ?? [])
      print(printable(invocation.withHome(howToRestore(home, replaced))));
  }
  if (leaving.some(({ record, generated }) => record || generated))
    tell(`Restart Hermes to unload it: ${invocation.withHome(RESTART)}`);
  return isClean ? 0 : 1;
}

export async function run(invocation: Invocation): Promise<number> {
  enabledIds(await openHermesConfig(invocation.home).read());
  return inTransaction(invocation.home, (transaction) => remove(invocation, transaction));
}
