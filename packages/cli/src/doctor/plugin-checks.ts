import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { BridgeStatus, PluginStatus } from "@hermes/host-hermes";
import { logReader, logsFolder } from "@hermes/host-hermes/logs";
import { pluginDataDir } from "@hermes/plugin-sdk/host";
import { statusInHermes } from "../dev/running.ts";
import { hooksOf, lackedHooks } from "../host-hooks.ts";
import type { Inspection } from "../inspect.ts";
import { enabledIds, pluginsSection } from "../install/enablement.ts";
import type { Installed } from "../install/installed.ts";
import { describeRival, findRivals } from "../install/rivals.ts";
import type { Invocation } from "../invocation.ts";
import { missingSecrets } from "../secrets.ts";
import { counted, RESTART } from "../terminal.ts";
import { ago, attempt, type Finding, note, ok, problem } from "./findings.ts";
import { checkData } from "./storage.ts";

export interface Surroundings {
  invocation: Invocation;
  /** Absent if config.yaml cannot be read. */
  config: Record<string, unknown> | undefined;
  statuses: readonly BridgeStatus[];
  hooks: readonly string[] | undefined;
}

function checkConfig(
  { invocation, config }: Surroundings,
  { name, manifest, wasAdded }: Installed,
): Finding[] {
  if (!config) return [];
  const enabled = enabledIds(config);
  const rivals = wasAdded ? findRivals(invocation.home, manifest, enabled) : [];
  const needsGateway =
    manifest.worker ||
    manifest.needs.includes("send") ||
    hooksOf(manifest).includes("pre_gateway_dispatch");
  return [
    enabled.includes(name)
      ? ok("enabled")
      : problem("not enabled", `hermes plugins enable ${name}`),
    ...rivals.map((rival) =>
      problem(
        `${describeRival(rival)} does the same work`,
        invocation.suggest(`add --replace ${name}`),
      ),
    ),
    ...(needsGateway && pluginsSection(config).isolation === "host"
      ? [
          problem(
            'it needs the gateway, which plugins.isolation "host" withholds',
            "set plugins.isolation to in_process",
          ),
        ]
      : []),
  ];
}

function checkCode(
  { invocation }: Surroundings,
  plugin: Installed,
  inspection: Inspection,
): Finding[] {
  const { name, folder, manifest } = plugin;
  const reinstall = plugin.wasAdded
    ? invocation.suggest(`update ${name}`)
    : `hermes plugins update ${name}`;
  if (!inspection.loads)
    return [{ ...problem(inspection.reason, reinstall), stack: inspection.stack }];
  const lost = ["__init__.py", "plugin.yaml", "bridge/__init__.py", "node/runtime.js"].filter(
    (file) => !existsSync(join(folder, file)),
  );
  return [
    ok("loads"),
    ...lost.map((file) => problem(`${join(folder, file)} is missing`, reinstall)),
    ...(isDeepStrictEqual(manifest, inspection.manifest)
      ? []
      : [problem("its code declares something other than what Hermes was told", reinstall)]),
    ...inspection.problems,
    ...inspection.schedules,
  ];
}

function checkHooks(
  { hooks }: Surroundings,
  { manifest }: Installed,
  seen: readonly PluginStatus[],
): Finding[] {
  const lacked = lackedHooks(manifest, hooks);
  const isDeaf = lacked.length === hooksOf(manifest).length;
  return hooksOf(manifest).map((hook) => {
    if (lacked.includes(hook))
      return (isDeaf ? problem : note)(`this Hermes never fires ${hook}`, "update Hermes");
    const at = Math.max(0, ...seen.map(({ last_fired }) => last_fired[hook] ?? 0));
    return ok(at > 0 ? `${hook} last fired ${ago(at)}` : `${hook} has not fired yet`);
  });
}

/** The status holds only the message. The log has the same failure with its stack. */
function stackOfLast(home: string, name: string, { last_error }: PluginStatus): string | undefined {
  if (!last_error) return undefined;
  return logReader(logsFolder(home), name)().findLast(
    ({ message }) => message.startsWith(last_error.where) && message.includes(last_error.message),
  )?.stack;
}

function checkRecord(
  { errors, last_error, dropped, unconfirmed, set_aside }: PluginStatus,
  stack: string | undefined,
): Finding[] {
  const afterwards = "remove the cause; the count starts again when that Hermes process restarts";
  const last =
    last_error && `, the last in ${last_error.where} ${ago(last_error.at)}: ${last_error.message}`;
  return [
    set_aside && problem(`not running: ${set_aside}`, afterwards),
    errors > 0 && { ...problem(`${counted(errors, "error")}${last ?? ""}`, afterwards), stack },
    dropped > 0 &&
      problem(`${counted(dropped, "event")} dropped while Node was down or behind`, afterwards),
    unconfirmed > 0 && note(`${counted(unconfirmed, "event")} may have been lost when Node ended`),
  ].flatMap((finding) => finding || []);
}

function checkBridge(home: string, { name, protocol }: Installed): Finding[] {
  const text =
    "a running Hermes still has the bridge of an earlier release, which lacks owners, tools and schedules";
  const isBehind = statusInHermes(home, name).some((running) => (running.protocol ?? 1) < protocol);
  return isBehind ? [problem(text, RESTART)] : [];
}

export function checkPlugin(
  around: Surroundings,
  plugin: Installed,
  inspection: Inspection,
): Finding[] {
  const { home } = around.invocation;
  const seen = around.statuses.flatMap(({ plugins }) => plugins[plugin.name] ?? []);
  return [
    () => checkConfig(around, plugin),
    () => checkCode(around, plugin, inspection),
    () =>
      missingSecrets(plugin.manifest, home).map((secret) =>
        problem(`${secret} is not set`, `put it in ${join(home, ".env")}`),
      ),
    () => checkData(pluginDataDir(home, plugin.name)),
    () => checkBridge(home, plugin),
    () => checkHooks(around, plugin, seen),
    () => {
      if (seen.length === 0) return note("no Hermes process has loaded it yet", RESTART);
      const faults = seen.flatMap((each) =>
        checkRecord(each, stackOfLast(home, plugin.name, each)),
      );
      return faults.length > 0 ? faults : ok("no errors, no dropped events");
    },
  ].flatMap(attempt);
}
