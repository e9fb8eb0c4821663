import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import { MEGABYTE } from "../files.ts";
import { interruption } from "../terminal.ts";
import { SCOPE } from "./manifest.ts";

/** Make this true once the scope on the public registry is ours. */
const SCOPE_IS_PUBLISHED: boolean = false;
const SCOPE_SETTING = `${SCOPE.slice(0, -1)}:registry`;
const PUBLIC_REGISTRY = /(?:^|\.)(?:npmjs\.(?:org|com)|yarnpkg\.com)$/;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;
const NO_REGISTRY = "unpublished";
const QUIET = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];

/** npm is a batch file on Windows, so start its script where that lies beside Node. */
function npmCommand(): [string, ...string[]] {
  const folder = dirname(process.execPath);
  const script = [folder, join(folder, "..", "lib")]
    .map((prefix) => join(prefix, "node_modules", "npm", "bin", "npm-cli.js"))
    .find(existsSync);
  return script ? [process.execPath, script] : ["npm"];
}

function explain(error: Error, stderr: string, purpose: string): PluginError {
  if (systemErrorCode(error) === "ENOENT") {
    return new PluginError("unavailable", `cannot ${purpose}: npm is not on PATH; install it`);
  }
  const reason = stderr.includes("ERR_INVALID_URL")
    ? `either an address in .npmrc is wrong, or a library depends on a ${SCOPE} package, and those are not taken from the public registry`
    : `npm says:\n${stderr
        .split("\n")
        .filter((line) => line.trim() && !/complete log|npm (?:error|ERR!)\s*$/.test(line))
        .slice(0, 12)
        .join("\n")}`;
  return new PluginError("failed", `cannot ${purpose}; ${reason}`, { cause: error });
}

function npm(args: string[], purpose: string): Promise<string> {
  const [program, ...first] = npmCommand();
  const signal = interruption();
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    // Waiting for its exit, not for the abort, keeps npm from writing while we clean up.
    const stop = (): boolean => child.kill("SIGKILL");
    const words = [...first, ...args, ...QUIET, "--loglevel=error", "--global=false"];
    const child = execFile(
      program,
      words,
      { maxBuffer: 16 * MEGABYTE },
      (error, stdout, stderr) => {
        signal.removeEventListener("abort", stop);
        if (signal.aborted) reject(signal.reason);
        else if (error) reject(explain(error, stderr, purpose));
        else resolve(stdout);
      },
    );
    signal.addEventListener("abort", stop);
  });
}

/** The user's registries, as npm sees them from the folder that they are in. */
export interface Registries {
  /** Whether our scope has a registry that the user chose for it, or one on this machine. */
  servesScope: boolean;
  /** Options that hold npm to these registries in another folder. */
  options: string[];
}

async function readRegistries(): Promise<Registries> {
  const lines = await npm(
    ["config", "get", "registry", SCOPE_SETTING],
    "read npm's settings",
  ).catch(
    // npm will not print an address that holds a password, nor answer inside a workspace.
    () => "",
  );
  const setting = (key: string): string =>
    lines
      .split("\n")
      .find((line) => line.startsWith(`${key}=http`))
      ?.slice(key.length + 1)
      .trim() ?? "";
  const hostOf = (address: string): string =>
    URL.canParse(address) ? new URL(address).hostname : "";
  const [general, scoped] = [setting("registry"), setting(SCOPE_SETTING)];
  // Any other general registry may be a mirror of the public one.
  const servesScope =
    SCOPE_IS_PUBLISHED ||
    (scoped ? !PUBLIC_REGISTRY.test(hostOf(scoped)) : LOOPBACK.test(hostOf(general)));
  // An address that is no URL makes npm fail without a request.
  const forScope = servesScope ? scoped : NO_REGISTRY;
  return {
    servesScope,
    options: [
      ...(general ? [`--registry=${general}`] : []),
      ...(forScope ? [`--${SCOPE_SETTING}=${forScope}`] : []),
    ],
  };
}

let known: Promise<Registries> | undefined;

export function registries(): Promise<Registries> {
  known ??= readRegistries();
  return known;
}

/** Makes `project`'s node_modules agree with its package.json. */
export async function npmInstall(project: string, extra: string[] = []): Promise<void> {
  const { options } = await registries();
  const here = ["--prefix", project, "--dry-run=false", "--no-bin-links"];
  await npm(["install", ...here, ...options, ...extra], "install the packages");
}

/** Downloads one package's tarball into the empty folder `into`. */
export async function npmPack(spec: string, into: string): Promise<void> {
  const { options } = await registries();
  const fresh = ["--prefer-online", "--prefer-offline=false", "--dry-run=false"];
  await npm(["pack", spec, "--pack-destination", into, ...fresh, ...options], `fetch ${spec}`);
}
