import { type ParseArgsConfig, parseArgs } from "node:util";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";

export type Print = (line: string) => void;
type Options = NonNullable<ParseArgsConfig["options"]>;
export type Parsed<O extends Options> = ReturnType<
  typeof parseArgs<{ options: O; allowPositionals: true }>
>;

export function usage(message: string): PluginError {
  return new PluginError("usage", `${message}; see --help`);
}

/** Reads a subcommand's flags and as many words as `words` names. */
export function parseFlags<const O extends Options>(
  args: string[],
  options: O,
  words: readonly string[] = [],
): Parsed<O> {
  let parsed: Parsed<O>;
  try {
    parsed = parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw usage(errorMessage(error).split(/\.\s/)[0] ?? "");
  }
  const { positionals } = parsed;
  if (positionals.length < words.length) throw usage(`name ${words[positionals.length]}`);
  if (positionals.length > words.length) throw usage(`unexpected "${positionals[words.length]}"`);
  return parsed;
}

export const SHARED_HELP = `  run [--once] [--dry-run]   Watch in the foreground. A dry run polls once and changes nothing
  status                     The last poll, the last error and each request, as JSON
  explain <url>              Why a comment was or was not taken
  retry <id>|all             Queue a dead, dropped or silent request again (all: every dead one)
  drop <id>|all              Give up a request that has no answer (all: every dead one)
  repin <login>              Trust whoever owns an approved login now
  doctor                     Check the token, the routes and the agent's gh login`;
