import { join } from "node:path";
import { openHermesConfig, readBridgeStatus, settingsFor } from "@hermes/host-hermes";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { pluginDataDir, STATE_FILE } from "@hermes/plugin-sdk/host";
import { type Finding, note, problem, problemFrom } from "../doctor/findings.ts";
import { attempt, checkHome } from "../doctor/home-checks.ts";
import { checkPlugin } from "../doctor/plugin-checks.ts";
import { installedHooks } from "../host-hooks.ts";
import { inspect } from "../inspect.ts";
import { type Installed, installedPlugins, pluginFolder } from "../install/installed.ts";
import { readProject } from "../install/records.ts";
import type { Invocation } from "../invocation.ts";
import { counted, print, printable } from "../terminal.ts";

/** Prints one section and returns how many problems it has. */
function show(invocation: Invocation, heading: string, findings: readonly Finding[]): number {
  const lines = findings.flatMap((finding) => [
    `  ${finding.level.padEnd(8)}${invocation.withHome(finding.text)}`,
    ...(finding.level !== "ok" && finding.fix
      ? [`          fix: ${invocation.withHome(finding.fix)}`]
      : []),
  ]);
  print(printable([heading, ...lines, ""].join("\n")));
  return findings.filter(({ level }) => level === "problem").length;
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
  const config = await openHermesConfig(home)
    .read()
    .catch((error) => void unreadable.push(problemFrom(errorMessage(error), "correct it")));
  const statuses = readBridgeStatus(home);
  let problems = show(invocation, home, [
    ...checkHome(invocation, config ?? {}, statuses),
    ...unreadable,
    ...attempt(() => checkFolders(invocation, installed)),
  ]);

  const around = { invocation, config, statuses, hooks: installedHooks(home) };
  const subjects = installed
    .filter(({ name }) => operands.length === 0 || operands.includes(name))
    .map((plugin) => ({
      plugin,
      entry: plugin.module,
      label: plugin.name,
      settings: config && settingsFor(config, plugin.manifest),
      stateFile: join(pluginDataDir(home, plugin.name), STATE_FILE),
    }));
  for (const [{ plugin }, inspection] of await inspect(subjects)) {
    problems += show(
      invocation,
      `${plugin.name} ${plugin.version}`,
      checkPlugin(around, plugin, inspection),
    );
  }
  print(problems > 0 ? `${counted(problems, "problem")}.` : "No problems.");
  return problems > 0 ? 1 : 0;
}
