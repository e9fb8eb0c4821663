import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { type RunOptions, type RunResult, repository, run, succeeded } from "./process.ts";
import { readIfPresent } from "./scratch.ts";
import { type Config, merge } from "./settings.ts";

const cliPath = join(repository, "packages", "cli", "dist", "bin.js");

/** A Hermes home. Paths are relative to it. */
export class Home {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** The file's text, or "" if there is no such file. */
  read(file: string): string {
    return readIfPresent(join(this.path, file));
  }

  write(file: string, contents: string | Buffer): void {
    const path = join(this.path, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }

  /** The complete lines of a JSON-lines file. */
  rows(file: string): Record<string, unknown>[] {
    const lines = this.read(file).split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  config(): Config {
    return parse(this.read("config.yaml")) ?? {};
  }

  /** Merges settings into `config.yaml`. */
  configure(overrides: Config): void {
    // Hermes reads YAML 1.1, where a bare `off` is false.
    this.write("config.yaml", stringify(merge(this.config(), overrides), { version: "1.1" }));
  }

  /** Adds a plugin folder that is already in place to `plugins.enabled`. */
  enable(name: string): void {
    const { enabled = [] } = (this.config().plugins ?? {}) as { enabled?: string[] };
    this.configure({ plugins: { enabled: [...enabled, name] } });
  }

  /** Runs our built `hermes-plugins` on this home. It keeps the developer's npm settings. */
  cli(args: string[], options: RunOptions = {}): Promise<RunResult> {
    const env = { ...process.env, npm_config_prefer_offline: "true", TZ: "UTC", ...options.env };
    return run(process.execPath, [cliPath, "--home", this.path, ...args], {
      cwd: repository,
      ...options,
      env,
    });
  }
}

/** `hermes-plugins add … --yes`. Flags such as `--replace` may be among the names. */
export async function addPlugins(home: Home, names: string[]): Promise<RunResult> {
  return succeeded(await home.cli(["add", "--yes", ...names]), "hermes-plugins add");
}
