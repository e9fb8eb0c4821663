import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { disclose } from "@hermes/plugin-sdk/host";
import { isTaken } from "../files.ts";
import { installedHooks } from "../host-hooks.ts";
import { installedPlugins, pluginFolder } from "../install/installed.ts";
import { notAdded, pluginNamed } from "../install/names.ts";
import { checkNames, examine, planFolder, stage, type Wanted } from "../install/prepare.ts";
import { StagedProject } from "../install/project.ts";
import { inTransaction, type Transaction } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { findOwnPackage } from "../packages/own-packages.ts";
import { fetchSource, resolveSource } from "../packages/sources.ts";
import { confirm, print, RESTART, tell } from "../terminal.ts";

async function fetchAgain(
  invocation: Invocation,
  staged: StagedProject,
  name: string,
  work: string,
): Promise<Wanted> {
  const record = staged.project.plugins[name];
  if (!record) throw notAdded(invocation, staged.project, name, "update");
  const folder = pluginFolder(invocation.home, name);
  if (isTaken(folder) && !existsSync(`${folder}/bridge.json`)) {
    throw new PluginError(
      "refused",
      `${folder} now holds something that this command did not write; add ${name} again with --replace, or remove it`,
    );
  }
  const spec = record.source;
  const kept = isAbsolute(spec) && !existsSync(spec) && (await staged.kept(record.package));
  if (kept) tell(`${spec} is gone, so ${name} stays as it is; add it from its new place.`);
  return { ...(kept || (await fetchSource(await resolveSource(spec), work))), spec };
}

/** Records again the plugins whose folders outlived `node-plugins`. Only ours have a known source. */
function recoverRecords(home: string, { project }: StagedProject): string[] {
  const unknown: string[] = [];
  for (const { name, packageName, wasAdded } of installedPlugins(home)) {
    if (!wasAdded || project.plugins[name]) continue;
    if (findOwnPackage(name)?.manifest.name !== packageName) unknown.push(name);
    else project.plugins[name] = { package: packageName, source: name, replaced: [] };
  }
  return unknown;
}

async function update(invocation: Invocation, transaction: Transaction): Promise<void> {
  const { home, operands } = invocation;
  const staged = await StagedProject.open(home, transaction);
  const sourceless = recoverRecords(home, staged).filter(
    (name) => operands.length === 0 || operands.includes(name),
  );
  if (sourceless.length > 0) {
    throw new PluginError(
      "failed",
      `node-plugins no longer says where ${sourceless.join(", ")} came from; add each again, which keeps its data, or remove it`,
    );
  }
  const named = new Set(operands.map((word) => pluginNamed(staged.project, word)));
  const wanted: Wanted[] = [];
  for (const name of named.size > 0 ? named : Object.keys(staged.project.plugins)) {
    wanted.push(await fetchAgain(invocation, staged, name, transaction.work));
  }
  if (wanted.length === 0) return tell(`No plugins were added to ${home}.`);
  const candidates = await examine(staged, wanted, await stage(staged, wanted));
  checkNames(invocation, staged, candidates);

  const before = new Map(installedPlugins(home).map((each) => [each.name, each]));
  const altered = candidates.filter(({ manifest, isNewCode }) => {
    const earlier = before.get(manifest.name)?.manifest;
    return earlier ? disclose(earlier) !== disclose(manifest) : isNewCode;
  });
  for (const { manifest } of altered) print(`${disclose(manifest)}\n`);
  if (altered.length > 0 && !invocation.has("yes")) {
    const names = altered.map(({ manifest }) => manifest.name).join(", ");
    await confirm(`The disclosure of ${names} has changed. Update?`);
  }

  const hooks = installedHooks(home);
  for (const candidate of candidates) planFolder({ home, staged, transaction }, candidate, hooks);
  await staged.publish();
  await transaction.commit();
  for (const { manifest, version, isNewCode, spec } of candidates) {
    const earlier = before.get(manifest.name)?.version ?? version;
    const from = earlier === version ? "" : ` from ${earlier}`;
    const source = spec === manifest.name ? "" : ` with ${spec}`;
    print(
      isNewCode
        ? `Updated ${manifest.name}${from} to ${version}`
        : `${manifest.name} ${version} is up to date${source}`,
    );
  }
  tell(`Restart Hermes to load any changes: ${invocation.withHome(RESTART)}`);
}

export async function run(invocation: Invocation): Promise<number> {
  await inTransaction(invocation.home, (transaction) => update(invocation, transaction));
  return 0;
}
