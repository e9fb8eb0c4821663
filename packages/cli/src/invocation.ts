import { parseArgs } from "node:util";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { defaultHome } from "@hermes/plugin-sdk/host";
import { resolveHome, userPath } from "./home.ts";
import { PROGRAM, shellWord } from "./terminal.ts";

const HERMES_COMMAND = /\bhermes (?=gateway |plugins )/g;

export interface Option {
  /** The placeholder of its value. A switch has none. */
  value?: string;
  short?: string;
  multiple?: boolean;
  help: string;
}

/** One parsed command line. */
export class Invocation {
  readonly operands: string[];
  readonly #values: Record<string, unknown>;
  #home: string | undefined;

  constructor(args: string[], options: Record<string, Option>) {
    const kinds = Object.entries(options).map(([name, { value, short, multiple = false }]) => {
      const type = value ? "string" : "boolean";
      return [name, { type, multiple, ...(short && { short }) }] as const;
    });
    try {
      const parsed = parseArgs({
        args,
        options: Object.fromEntries(kinds),
        allowPositionals: true,
      });
      this.operands = parsed.positionals;
      this.#values = parsed.values;
    } catch (error) {
      throw new PluginError("usage", `${errorMessage(error).split(/\.\s/)[0]}; see --help`);
    }
    // An unset shell variable must not turn into the default home.
    const empty = Object.keys(options).find((name) => this.all(name).includes(""));
    if (empty) throw new PluginError("usage", `--${empty} is empty; give it a value`);
  }

  has(name: string): boolean {
    return this.#values[name] !== undefined;
  }

  /** The values of a repeatable option. */
  all(name: string): string[] {
    return [this.#values[name] ?? []].flat().map(String);
  }

  get(name: string): string | undefined {
    return this.all(name)[0];
  }

  /** The Hermes home, as an absolute path. */
  get home(): string {
    this.#home ??= resolveHome(this.get("home"), this.get("profile"));
    return this.#home;
  }

  /** Makes the `hermes …` commands in a message act on the same profile. */
  withProfile(message: string): string {
    const profile = this.get("profile");
    return profile ? message.replace(HERMES_COMMAND, `$&-p ${profile} `) : message;
  }

  /** Like `withProfile`, and also for a `--home` that Hermes would not pick by itself. */
  withHome(message: string): string {
    const given = this.get("home");
    const isOwn = given === undefined || userPath(given) === defaultHome();
    if (isOwn || process.platform === "win32") return this.withProfile(message);
    return message.replace(
      HERMES_COMMAND,
      (start) => `HERMES_HOME=${shellWord(this.home)} ${start}`,
    );
  }

  /** A command to suggest, which acts on the same home. */
  suggest(words: string, home?: string): string {
    const isNamed = this.has("home") || this.has("profile") || (home && home !== this.home);
    return `${PROGRAM}${isNamed ? ` --home ${shellWord(home ?? this.home)}` : ""} ${words}`;
  }
}
