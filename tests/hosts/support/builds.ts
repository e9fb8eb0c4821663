import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";
import { cache, installBuilds } from "./install.mjs";
import { run, succeeded } from "./process.ts";
import { Scratch } from "./scratch.ts";

interface Probe {
  reportedVersion: string;
  configVersion: number;
  /** Changing its set of plugins makes it download a Python of its own. */
  managesPackages: boolean;
  features: string[];
}

export interface Build extends Probe {
  version: string;
  bin: string;
  python: string;
  /**
   * Takes a hook (`pre_command`), a member of the plugin context (`ctx.post_message`), a
   * subcommand (`plugins validate`), a plugin setting (`plugins.isolation`), `a working TUI` or
   * `a dashboard front end`.
   */
  has(feature: string): boolean;
}

const probeScript = fileURLToPath(new URL("./probe.py", import.meta.url));

async function probe(bin: string, python: string): Promise<Probe> {
  const scratch = new Scratch();
  try {
    const options = { env: scratch.env, cwd: scratch.root };
    const printed = succeeded(await run(python, [probeScript], options), "The probe").stdout;
    const { hooks, context, settings, tuiStarts, hasFrontEnd, ...versions } = JSON.parse(printed);
    const help = succeeded(await run(bin, ["plugins", "--help"], options), "hermes plugins").stdout;
    const subcommands = /\{([a-z,-]+)\}/.exec(help)?.[1]?.split(",") ?? [];
    const features = [
      ...hooks,
      ...context.map((name: string) => `ctx.${name}`),
      ...subcommands.map((name) => `plugins ${name}`),
      ...settings,
      ...(tuiStarts ? ["a working TUI"] : []),
      ...(hasFrontEnd ? ["a dashboard front end"] : []),
    ];
    return { ...versions, features };
  } finally {
    await scratch.remove();
  }
}

async function describeBuild(bin: string): Promise<Build> {
  const python = process.env.HERMES_PYTHON || join(dirname(bin), "python");
  if (!existsSync(python)) {
    throw new Error(`No python beside ${bin}. Set HERMES_PYTHON to the one that Hermes runs on.`);
  }
  const key = createHash("sha256")
    .update(`${bin} ${statSync(bin).mtimeMs} ${readFileSync(probeScript)}`)
    .digest("hex");
  const saved = join(cache, `probe-${key.slice(0, 16)}.json`);
  // A Hermes of the developer's own can change without its launcher changing.
  if (process.env.HERMES_BIN || !existsSync(saved)) {
    mkdirSync(cache, { recursive: true });
    writeFileSync(`${saved}.${process.pid}`, JSON.stringify(await probe(bin, python)));
    renameSync(`${saved}.${process.pid}`, saved);
  }
  const found: Probe = JSON.parse(readFileSync(saved, "utf8"));
  const version = process.env.HERMES_BIN ? found.reportedVersion : basename(dirname(dirname(bin)));
  return { ...found, version, bin, python, has: (feature) => found.features.includes(feature) };
}

/** The Hermes builds under test, for `describe.each(builds)("Hermes $version", …)`. */
export const builds: Build[] = await Promise.all((await installBuilds()).map(describeBuild));

/** Skips the running test, and says why, unless the build has every one of the features. */
export function needs(context: TestContext, build: Build, ...features: string[]): void {
  const missing = features.filter((feature) => !build.has(feature));
  if (missing.length === 0) return;
  const reason = `Hermes ${build.version} lacks ${missing.join(", ")}`;
  console.warn(`SKIPPED "${context.task.name}": ${reason}`);
  context.skip(reason);
}
