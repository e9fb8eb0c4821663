import { FEATURES_OFF_NOTICE, readBridgeStatus } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import { readNotices } from "@hermes/plugin-sdk/host";
import { type Documents, readDocuments } from "../doctor/documents.ts";
import { ago, attempt, type Finding, note, problem, problemFrom } from "../doctor/findings.ts";
import { checkHome } from "../doctor/home-checks.ts";
import { checkPlugin } from "../doctor/plugin-checks.ts";
import { checkStore, type StoreReport } from "../doctor/shared-store.ts";
import { readHomeConfig } from "../home-config.ts";
import { installedHooks } from "../host-hooks.ts";
import { inspect } from "../inspect.ts";
import { type Installed, installedPlugins, pluginFolder } from "../install/installed.ts";
import { readProject } from "../install/records.ts";
import type { Invocation } from "../invocation.ts";
import { counted, print, printable } from "../terminal.ts";

/** Prints one section. A problem that is already in `shown` is left out, and any other joins it. */
function show(
  invocation: Invocation,
  shown: Set<string>,
  heading: string,
  findings: readonly Finding[],
): void {
  const lines = findings.flatMap(({ level, text, fix, isShared, stack }) => {
    if (level === "problem") {
      const id = isShared ? text : `${heading} ${text}`;
      if (shown.has(id)) return [];
      shown.add(id);
    }
    const line = `  ${level.padEnd(8)}${invocation.withHome(text)}`;
    const details = [
      ...(stack?.split("\n") ?? []),
      ...(fix ? [`fix: ${invocation.withHome(fix)}`] : []),
    ];
    return [line, ...details.map((detail) => `          ${detail}`)];
  });
  print(printable([heading, ...lines, ""].join("\n")));
}

async function storedIn(
  home: string,
  { store }: StoreReport,
  name: string,
): Promise<string | Documents | undefined> {
  if (store === "away") return undefined;
  return store === "files" ? home : readDocuments(store, name);
}

async function checkNotices(
  home: string,
  { store }: StoreReport,
  name: string,
): Promise<Finding[]> {
  if (store === "away") return [];
  return readNotices(store === "files" ? home : store, name).then(
    (notices) =>
      notices
        // The bridge's status says this afresh.
        .filter(({ key }) => key !== FEATURES_OFF_NOTICE)
        .map(({ text, at }) => problem(`reported ${ago(at)}: ${text}`)),
    (error) => [problemFrom(error)],
  );
}

function checkFolders(invocation: Invocation, installed: readonly Installed[]): Finding[] {
  const { home } = invocation;
  const lost = Object.keys(readProject(home).plugins)
    .filter((name) => !installed.some((each) => each.name === name))
    .map((name) =>
      problem(
        `${name} was added, but ${pluginFolder(home, name)} is gone or holds something else`,
        `${invocation.suggest(`update ${name}`)}, or remove it`,
      ),
    );
  const isEmpty = installed.length + lost.length === 0;
  return isEmpty ? [note("no plugins are installed", invocation.suggest("add <name>"))] : lost;
}

export async function run(invocation: Invocation): Promise<number> {
  const { home, operands } = invocation;
  const installed = installedPlugins(home);
  const unknown = operands.find((name) => !installed.some((each) => each.name === name));
  if (unknown)
    throw new PluginError(
      "failed",
      `${unknown} is not installed in ${home}; see ${invocation.suggest("list")}`,
    );

  const unreadable: Finding[] = [];
  const config = await readHomeConfig(home).catch(
    (error) => void unreadable.push(problemFrom(error)),
  );
  const statuses = readBridgeStatus(home);
  const storage = await checkStore(
    invocation,
    installed.map(({ name }) => name),
  );
  const problems = new Set<string>();
  show(invocation, problems, home, [
    ...checkHome(invocation, config?.written ?? {}, statuses),
    ...(config?.problems ?? unreadable),
    ...storage.findings,
    ...attempt(() => checkFolders(invocation, installed)),
  ]);

  const around = { invocation, config: config?.written, statuses, hooks: installedHooks(home) };
  const subjects = installed
    .filter(({ name }) => operands.length === 0 || operands.includes(name))
    .map(async (plugin) => ({
      plugin,
      entry: plugin.module,
      label: plugin.name,
      ...config?.settingsOf(plugin.manifest),
      stored: await storedIn(home, storage, plugin.name),
      timeZone: config?.timeZone,
    }));
  const inspections = await inspect(await Promise.all(subjects));
  for (const [{ plugin, problems: mistakes = [] }, inspection] of inspections) {
    show(invocation, problems, `${plugin.name} ${plugin.version}`, [
      ...checkPlugin(around, plugin, inspection),
      // A stray history_mb could be any ledger's.
      ...mistakes.map((mistake) => ({ ...mistake, isShared: true })),
      ...(await checkNotices(home, storage, plugin.name)),
    ]);
  }
  print(problems.size > 0 ? `${counted(problems.size, "problem")}.` : "No problems.");
  return problems.size > 0 ? 1 : 0;
}
