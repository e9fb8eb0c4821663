import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type NodeRuntime, node24 } from "./node24.ts";
import { run, succeeded } from "./process.ts";

const AGENTS = {
  pi: { name: "@earendil-works/pi-coding-agent", version: "1.10.0", bin: "dist/bundle/cli.js" },
  openclaw: { name: "openclaw", version: "2026.9.6", bin: "openclaw.mjs" },
};

export interface InstalledAgent {
  node: NodeRuntime;
  /** The script that starts it. */
  bin: string;
}

/** Installs a host once, outside the workspace: in `HERMES_TEST_AGENTS`, or else a temporary folder. */
export async function installAgent(agent: keyof typeof AGENTS): Promise<InstalledAgent> {
  const { name, version, bin } = AGENTS[agent];
  const cache = process.env.HERMES_TEST_AGENTS || join(tmpdir(), "hermes-plugins-hosts");
  const folder = join(cache, `${agent}-${version}`);
  const installed = { node: await node24(), bin: join(folder, "node_modules", name, bin) };
  if (existsSync(installed.bin)) return installed;
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(cwd, "package.json"), '{ "private": true }\n');
    const args = ["install", `${name}@${version}`, "--ignore-scripts", "--no-audit", "--no-fund"];
    const env = { ...process.env, PATH: installed.node.PATH };
    succeeded(await run("npm", args, { cwd, env, timeoutMs: 540_000 }), `npm install ${name}`);
    renameSync(cwd, folder);
  } catch (error) {
    // Another test run may have got there first.
    if (!existsSync(installed.bin)) throw error;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return installed;
}

/** An environment with nothing of the developer's, in which Node can reach only these local ports. */
export function confined(
  { node }: InstalledAgent,
  home: string,
  ports: number[],
): NodeJS.ProcessEnv {
  return {
    PATH: node.PATH,
    HOME: home,
    TMPDIR: home,
    HERMES_HOME: join(home, ".hermes"),
    NO_COLOR: "1",
    NODE_OPTIONS: `--import=${new URL("./only-mocks.mjs", import.meta.url).href}`,
    HERMES_TEST_PORTS: ports.join(","),
  };
}
