import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { repository, run, succeeded } from "./process.ts";

const VERSION = "24.16.0";

export interface NodeRuntime {
  /** The `node` executable. */
  path: string;
  /** A PATH on which it comes first, so that npm and scripts run on it too. */
  PATH: string;
}

async function install(): Promise<string> {
  const folder = join(repository, ".cache", `node-${VERSION}`);
  const path = join(folder, "node_modules", "node", "bin", "node");
  if (existsSync(path)) return path;
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(staging, "package.json"), '{ "private": true }\n');
    // The package's install script fetches this platform's binary from the same registry.
    const args = [
      "install",
      `node@${VERSION}`,
      "--ignore-scripts=false",
      "--no-audit",
      "--no-fund",
    ];
    succeeded(await run("npm", args, { cwd: staging }), `npm install node@${VERSION}`);
    renameSync(staging, folder);
  } catch (error) {
    // Another test file may have got there first.
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return path;
}

/** Node 24, for hosts that need it: `HERMES_TEST_NODE24`, or else a copy kept in `.cache/`. */
export async function node24(): Promise<NodeRuntime> {
  const chosen = process.env.HERMES_TEST_NODE24;
  const path = chosen ? resolve(chosen) : await install();
  const version = succeeded(await run(path, ["--version"]), path).stdout.trim();
  if (Number.parseInt(version.slice(1), 10) < 24) {
    throw new Error(`${path} is Node ${version}; point HERMES_TEST_NODE24 at Node 24 or later`);
  }
  return { path, PATH: `${dirname(path)}${delimiter}${process.env.PATH}` };
}
