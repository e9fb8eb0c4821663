import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type BridgeStatus,
  dotEnvProblems,
  findProgram,
  ownersByPlatform,
  probeHermes,
} from "@hermes/host-hermes";
import isAtLeast from "semver/functions/gte.js";
import { pluginsSection } from "../install/enablement.ts";
import { INSTALL_LOCK, WORK_FOLDER } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { readDotEnv, readSecrets } from "../secrets.ts";
import { RESTART } from "../terminal.ts";
import { ago, attempt, type Finding, note, ok, problem } from "./findings.ts";
import { checkLock, checkSpace } from "./storage.ts";

const NODE_VARIABLE = "HERMES_PLUGINS_NODE";
const OLDEST_NODE = "20.19.0";

function checkHermes([latest]: readonly BridgeStatus[]): Finding {
  const found = probeHermes();
  if (found) return ok(`Hermes ${found.version ?? "of unknown version"} at ${found.bin}`);
  if (latest) return ok(`Hermes ${latest.hermes_version ?? "of unknown version"} last ran here`);
  return note(
    "Hermes is not on PATH, so its hooks are unknown",
    "set HERMES_BIN, or start Hermes once",
  );
}

function checkNode(home: string): Finding {
  const fix = `install Node ${OLDEST_NODE} or later, or set ${NODE_VARIABLE}=${process.execPath} in ${join(home, ".env")}`;
  const chosen = readSecrets(home)[NODE_VARIABLE];
  const node = findProgram(chosen || "node", process.env);
  if (!node)
    return problem(
      chosen ? `${NODE_VARIABLE} names ${chosen}, which cannot be run` : "Node is not on PATH",
      fix,
    );
  const { stdout } = spawnSync(node, ["--version"], {
    encoding: "utf8",
    timeout: 15_000,
    killSignal: "SIGKILL",
  });
  const version = /^v(\d+\.\d+\.\d+)/.exec(stdout ?? "")?.[1];
  if (!version) return problem(`${node} does not answer as Node`, fix);
  return isAtLeast(version, OLDEST_NODE)
    ? ok(`Node ${version} at ${node}`)
    : problem(`Node ${version} at ${node} is too old`, fix);
}

function checkQuotes(home: string): Finding[] {
  return dotEnvProblems(readDotEnv(home)).map(({ message, fix }) => problem(message, fix));
}

function checkBridge({ role, node, updated_at }: BridgeStatus): Finding[] {
  const who = role === "gateway" ? "the gateway" : "a Hermes terminal";
  if (node.trouble) {
    const text = `${who} had no Node ${ago(updated_at)}: ${node.trouble}`;
    return [problem(text, `see Hermes' log, then: ${RESTART}`)];
  }
  const failure = node.last_failure;
  return [
    ok(`${who} last reported ${ago(updated_at)}`),
    ...(failure
      ? [
          note(
            `Node failed in ${who} ${ago(failure.at)} and is restarted when needed: ${failure.message}`,
          ),
        ]
      : []),
  ];
}

function checkFeatures({ features_off = [] }: BridgeStatus): Finding[] {
  return features_off.map(({ feature, missing }) =>
    problem(
      `${feature} is off for all plugins, because this Hermes has changed ${missing}`,
      "run hermes-plugins update, or go back to the earlier Hermes",
    ),
  );
}

function checkOwners({ access }: BridgeStatus): Finding[] {
  return ownersByPlatform(access ?? []).map(([platform, owners]) =>
    owners.length > 0
      ? ok(`${platform}'s ${owners.length > 1 ? "owners are" : "owner is"} ${owners.join(", ")}`)
      : note(
          `nobody on ${platform} is an owner, so owners' commands are refused and notices are not sent there`,
          `list a user id under platforms.${platform}.extra.allow_admin_from in config.yaml, or type /sethome in that user's direct chat`,
        ),
  );
}

function checkClock({ clock_jump }: BridgeStatus): Finding[] {
  if (!clock_jump) return [];
  const minutes = Math.round(Math.abs(clock_jump.seconds) / 60).toLocaleString("en");
  const change =
    clock_jump.seconds < 0
      ? `went back by ${minutes} min`
      : `went forward by ${minutes} min, or the machine slept`;
  return [
    note(
      `while Hermes ran, the clock ${change}`,
      'rows keep the time that the clock showed; "all" counts every one',
    ),
  ];
}

function checkIsolation(config: Record<string, unknown>): Finding[] {
  if (pluginsSection(config).isolation !== "host") return [];
  return [
    note(
      'plugins.isolation is "host": no plugin can send or read chat messages, run a background service or add a hermes subcommand',
      "set it to in_process for plugins that do",
    ),
  ];
}

export function checkHome(
  invocation: Invocation,
  config: Record<string, unknown>,
  statuses: readonly BridgeStatus[],
): Finding[] {
  const { home } = invocation;
  const wasCutShort = existsSync(join(home, WORK_FOLDER, "journal.json"));
  const lock = join(home, INSTALL_LOCK);
  return [
    checkHermes(statuses),
    ...attempt(() => checkNode(home)),
    ...attempt(() => checkQuotes(home)),
    ...attempt(() => checkSpace(home)),
    ...attempt(() => checkIsolation(config)),
    ...statuses.flatMap((status) => attempt(() => checkBridge(status))),
    ...statuses.flatMap((status) => attempt(() => checkFeatures(status))),
    ...statuses.flatMap((status) => attempt(() => checkOwners(status))),
    ...statuses.flatMap((status) => attempt(() => checkClock(status))),
    ...attempt(() => checkLock(lock)),
    ...(wasCutShort
      ? [problem("an add, update or remove was cut short", invocation.suggest("update"))]
      : []),
  ];
}
