import { parseArgs } from "node:util";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { hermesFor, resolveHome } from "./home.ts";
import { PROGRAM, shellWord } from "./terminal.ts";

// Neither matches inside a path, nor a command that already names its home.
const OUR_COMMAND =
  /(?<![\w/\\.-]|npx )hermes-plugins (add|config|doctor|remove|run|store|update)\b/g;
const HERMES_COMMAND = /(?<![\w/\\.-]|HERMES_HOME=(?:'.*'|\S+) )hermes (?=([a-z][a-z0-9-]*) )/g;
const HERMES_WORDS = ["config", "gateway", "plugins"];

export interface Option {
  /** The placeholder of its value. A switch has none. */
  value?: string;
  short?: string;
  multiple?: boolean;
  help: string;
}

const unmasked = (word: unknown): string => String(word).replace("\0", "");

/** One parsed command line. */
export class Invocation {
  readonly operands: string[];
  /** No plugin may have such a name, because its subcommands could not be reached. */
  readonly builtInNames: readonly string[];
  readonly #values: Record<string, unknown>;
  #home: string | undefined;

  constructor(
    args: string[],
    options: Record<string, Option>,
    builtInNames: readonly string[] = [],
  ) {
    this.builtInNames = builtInNames;
    const kinds = Object.entries(options).map(([name, { value, short, multiple = false }]) => {
      const type = value ? "string" : "boolean";
      return [name, { type, multiple, ...(short && { short }) }] as const;
    });
    try {
      const parsed = parseArgs({
        // A negative number, such as a group's chat id, is no option.
        args: args.map((word) => word.replace(/^(?=-\d)/, "\0")),
        options: Object.fromEntries(kinds),
        allowPositionals: true,
      });
      this.operands = parsed.positionals.map(unmasked);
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
    return [this.#values[name] ?? []].flat().map(unmasked);
  }

  get(name: string): string | undefined {
    return this.all(name)[0];
  }

  /** The Hermes home, as an absolute path. */
  get home(): string {
    this.#home ??= resolveHome(this.get("home"), this.get("profile"));
    return this.#home;
  }

  /** Makes the commands in a message act on this home. `plugin` adds its `hermes <plugin> …`. */
  withHome(message: string, plugin?: string): string {
    const isNamed = this.has("home") || this.has("profile");
    return message
      .replace(OUR_COMMAND, (_, word) => this.suggest(word))
      .replace(HERMES_COMMAND, (start, word) =>
        isNamed && [...HERMES_WORDS, plugin].includes(word) ? `${hermesFor(this.home)} ` : start,
      );
  }

  /** A command to suggest, which acts on the same home. */
  suggest(words: string, home?: string): string {
    const isNamed = this.has("home") || this.has("profile") || (home && home !== this.home);
    return `${PROGRAM}${isNamed ? ` --home ${shellWord(home ?? this.home)}` : ""} ${words}`;
  }
}
