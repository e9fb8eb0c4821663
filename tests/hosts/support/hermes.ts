import { afterAll, beforeAll, beforeEach } from "vitest";
import { ModelMock, TelegramMock } from "../../mocks/index.ts";
import type { Build } from "./builds.ts";
import { Gateway } from "./gateway.ts";
import { addPlugins, Home } from "./home.ts";
import { type RunOptions, type RunResult, run } from "./process.ts";
import { Scratch } from "./scratch.ts";
import { baseConfig, baseEnv, baseFiles, type Config, merge } from "./settings.ts";

export interface HermesOptions {
  /** Added with our CLI: names, folders or tarballs. */
  plugins?: string[];
  /** Merged into `config.yaml`. */
  config?: Config;
  env?: Record<string, string>;
  /** Files to put in the home, by relative path. */
  files?: Record<string, string>;
  /** Runs after the plugins are added and before the gateway starts. */
  prepare?: (hermes: Hermes) => unknown;
  /** False leaves the gateway stopped. */
  start?: boolean;
}

/** `gateway stop` can signal every gateway on the machine, and the others go online. */
function reachesOutside(build: Build, [command = "", action = ""]: string[]): boolean {
  if (command !== "plugins")
    return ["gateway", "update", "doctor", "setup", "pm"].includes(command);
  return build.managesPackages && !["list", "show", "doctor", "validate"].includes(action);
}

/** One Hermes build with a scratch home and mocks of its own. */
export class Hermes {
  readonly build: Build;
  readonly gateway = new Gateway(this);
  // These exist from `open()` on.
  scratch!: Scratch;
  home!: Home;
  telegram!: TelegramMock;
  model!: ModelMock;
  /** The environment of every Hermes process started from here. */
  env: Record<string, string> = {};

  constructor(build: Build) {
    this.build = build;
  }

  async open(options: HermesOptions = {}): Promise<this> {
    this.scratch = new Scratch();
    this.home = new Home(this.scratch.home);
    this.telegram = await TelegramMock.start();
    this.model = await ModelMock.start();
    this.scratch.allowPort(this.telegram.port);
    this.scratch.allowPort(this.model.port);
    this.env = { ...this.scratch.env, ...baseEnv(this.telegram), ...options.env };
    const config = baseConfig(this.build, this.model, this.telegram);
    this.home.configure(merge(config, options.config ?? {}));
    const files = { ...baseFiles(this.build), ...options.files };
    for (const [file, contents] of Object.entries(files)) this.home.write(file, contents);
    if (options.plugins?.length) await addPlugins(this.home, options.plugins);
    await options.prepare?.(this);
    if (options.start !== false) await this.gateway.start();
    return this;
  }

  /** Runs `hermes …` to its end. */
  async run(args: string[], options: RunOptions = {}): Promise<RunResult> {
    if (reachesOutside(this.build, args)) {
      const command = args.slice(0, 2).join(" ");
      throw new Error(`"hermes ${command}" reaches beyond the scratch home. Tests never run it.`);
    }
    const env = { ...this.env, ...options.env };
    return run(this.build.bin, args, { cwd: this.scratch.root, ...options, env });
  }

  async close(): Promise<void> {
    await this.gateway.dispose();
    await Promise.all([this.telegram?.close(), this.model?.close()]);
    const refused = this.scratch?.refused() ?? [];
    if (refused.length > 0) console.warn(`The network guard refused:\n${refused.join("\n")}`);
    await this.scratch?.remove();
  }
}

/** One Hermes for all the tests of the enclosing `describe`. A failed test prints its logs. */
export function useHermes(build: Build, options: HermesOptions = {}): Hermes {
  const hermes = new Hermes(build);
  beforeAll(async () => {
    await hermes.open(options);
  });
  beforeEach(({ onTestFailed }) => {
    onTestFailed(() => console.error(hermes.gateway.logs()));
  });
  afterAll(() => hermes.close());
  return hermes;
}
