import { join } from "node:path";
import { openHermesConfig, STORE_PACKAGE } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import { disclose } from "@hermes/plugin-sdk/host";
import { isTaken } from "../files.ts";
import { installedHooks, lackedHooks } from "../host-hooks.ts";
import { commitWithLists, enabledIds } from "../install/enablement.ts";
import {
  type Candidate,
  checkNames,
  examine,
  planFolder,
  stage,
  type Wanted,
} from "../install/prepare.ts";
import { StagedProject } from "../install/project.ts";
import { describeRival, findRivals, type Rival, setAside } from "../install/rivals.ts";
import { FULL_MENU, hasDefaultMenu } from "../install/telegram-menu.ts";
import { inTransaction, type Transaction } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { shortName } from "../packages/own-packages.ts";
import { fetchSource, resolveSource, type Source } from "../packages/sources.ts";
import { missingSecrets } from "../secrets.ts";
import { confirm, print, RESTART, tell } from "../terminal.ts";

async function agreeToLoad(sources: readonly Source[], isAgreed: boolean): Promise<void> {
  const strangers = sources.filter(({ kind }) => kind !== "own").map(({ spec }) => spec);
  if (strangers.length === 0) return;
  tell(
    `Adding ${strangers.join(", ")}\nTo show what a plugin does, its package is loaded once. That runs its code, with your user's rights.`,
  );
  if (!isAgreed) await confirm("Load it?");
}

async function fetchAll(sources: readonly Source[], work: string): Promise<Wanted[]> {
  const byPackage = new Map<string, Wanted>();
  for (const source of sources) {
    const fetched = await fetchSource(source, work);
    byPackage.set(fetched.manifest.name, { ...fetched, spec: source.spec });
  }
  return [...byPackage.values()];
}

async function rivalsOf(invocation: Invocation, { manifest }: Candidate): Promise<Rival[]> {
  const enabled = enabledIds(await openHermesConfig(invocation.home).read());
  const rivals = findRivals(invocation.home, manifest, enabled);
  if (rivals.length === 0 || invocation.has("replace")) return rivals;
  throw new PluginError(
    "refused",
    `${manifest.name} would take the place of ${rivals.map(describeRival).join(" and ")}, which this command did not write. Nothing was changed; pass --replace to set that aside and keep using its data`,
  );
}

function warnings(home: string, { manifest }: Candidate, hooks: string[] | undefined): string[] {
  const lacked = lackedHooks(manifest, hooks).join(", ");
  return [
    ...(lacked
      ? [`Your Hermes never fires ${lacked}, so ${manifest.name} will not see that; update Hermes.`]
      : []),
    ...missingSecrets(manifest, home).map(
      (secret) => `${manifest.name} needs ${secret}; put it in ${join(home, ".env")}.`,
    ),
  ];
}

async function add(
  invocation: Invocation,
  sources: Source[],
  transaction: Transaction,
): Promise<Candidate[]> {
  const { home } = invocation;
  const wanted = await fetchAll(sources, transaction.work);
  const staged = await StagedProject.open(home, transaction);
  const candidates = await examine(staged, wanted, await stage(staged, wanted));
  checkNames(invocation, staged, candidates);
  const rivals = await Promise.all(candidates.map((each) => rivalsOf(invocation, each)));
  const hooks = installedHooks(home);
  const names = candidates.map(({ manifest }) => manifest.name);

  for (const { manifest } of candidates) print(`${disclose(manifest)}\n`);
  for (const line of candidates.flatMap((each) => warnings(home, each, hooks))) tell(line);
  for (const rival of rivals.flat()) tell(`This replaces ${describeRival(rival)}.`);
  if (!invocation.has("yes")) await confirm(`Add ${names.join(", ")} to ${home}?`);

  const results = candidates.flatMap((candidate, index) => {
    const { name, commands } = candidate.manifest;
    const replaced = (rivals[index] ?? []).map((rival) => setAside(home, rival));
    const moves = replaced.flatMap(({ moved }) => moved ?? []);
    for (const { from, to } of moves) transaction.move(join(home, from), join(home, to));
    planFolder({ home, staged, transaction }, candidate, hooks);
    staged.project.plugins[name] = {
      package: candidate.packageName,
      source: candidate.spec,
      replaced: [...(staged.project.plugins[name]?.replaced ?? []), ...replaced],
    };
    return [
      ...moves.map(({ from, to }) => `Set ${from} aside in ${join(home, to)}`),
      [`Added ${name} ${candidate.version}`, ...commands.map((each) => `/${each.name}`)].join("  "),
    ];
  });
  await staged.publish();
  const forget = rivals.flat().map(({ id }) => id);
  await commitWithLists(home, transaction, { enable: names, forget });
  for (const line of results) print(line);
  return candidates;
}

export async function run(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  // A config.yaml that cannot be edited is better found before anything is fetched.
  const config = await openHermesConfig(home).read();
  enabledIds(config);
  if (invocation.operands.map(shortName).includes(shortName(STORE_PACKAGE))) {
    const advice = `run ${invocation.suggest("store install")}`;
    throw new PluginError("usage", `${STORE_PACKAGE} is no plugin`, { advice });
  }
  const sources: Source[] = [];
  for (const word of invocation.operands) sources.push(await resolveSource(word));
  if (!isTaken(home))
    tell(`${home} does not exist yet. If Hermes lives elsewhere, pass its --home.`);
  await agreeToLoad(sources, invocation.has("yes"));
  const added = await inTransaction(home, (transaction) => add(invocation, sources, transaction));
  const hasCommands = added.some(({ manifest }) => manifest.commands.length > 0);
  if (hasCommands && hasDefaultMenu(home, config)) tell(FULL_MENU);
  tell(`Restart Hermes to load what was added to ${home}: ${invocation.withHome(RESTART)}`);
  return 0;
}
