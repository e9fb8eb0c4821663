import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, isPluginError, PluginError } from "@hermes/plugin-sdk";
import { storageError } from "@hermes/plugin-sdk/storage";
import { COMMANDS, HOME_OPTIONS, plugin } from "./command-table.ts";
import { commandHelp, generalHelp, usageOf } from "./help.ts";
import { DEV_FOLDER } from "./home.ts";
import { Invocation } from "./invocation.ts";
import { print, tell } from "./terminal.ts";

const BUILT_IN_NAMES = [...Object.keys(COMMANDS), "help", "version"];
const SHARED_OPTIONS = { ...HOME_OPTIONS, plugin, version: { short: "v", help: "" } };

/** The index of the first word that is neither an option nor an option's value. */
function findCommand(args: readonly string[]): number {
  const withValue = [SHARED_OPTIONS, ...Object.values(COMMANDS).map(({ options }) => options)]
    .flatMap((options) => Object.entries(options ?? {}))
    .flatMap(([name, option]) => ("value" in option ? [`--${name}`] : []));
  let index = 0;
  while (args[index]?.startsWith("-")) index += withValue.includes(args[index] ?? "") ? 2 : 1;
  return index;
}

async function withoutCommand(invocation: Invocation): Promise<number> {
  if (invocation.has("version")) {
    const { ownPackage } = await import("./packages/own-packages.ts");
    print(ownPackage().manifest.version);
    return 0;
  }
  (invocation.has("help") ? print : tell)(generalHelp());
  return invocation.has("help") ? 0 : 2;
}

/** Puts right what a killed `dev` left. A running one only stands in the way of an install. */
async function mindDev({ home }: Invocation, changesPlugins: boolean): Promise<void> {
  if (!existsSync(join(home, DEV_FOLDER))) return;
  const { recoverFromDev } = await import("./dev/stand-in.ts");
  await recoverFromDev(home).catch((error) => {
    if (changesPlugins) throw error;
    if (!isPluginError(error, "locked")) tell(errorMessage(error));
  });
}

async function dispatch(args: string[]): Promise<number> {
  const index = findCommand(args);
  const [before, name, after] = [args.slice(0, index), args[index], args.slice(index + 1)];
  if (name === undefined) return withoutCommand(new Invocation(before, SHARED_OPTIONS));
  if (name === "help") return dispatch([...before, ...after, "--help"]);
  if (name === "version") return dispatch(["--version"]);
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) {
    const { runSubcommand } = await import("./commands/subcommand.ts");
    const shared = new Invocation(before, SHARED_OPTIONS);
    await mindDev(shared, false);
    return runSubcommand(shared, name, after);
  }
  const options = { ...command.options, ...HOME_OPTIONS };
  const invocation = new Invocation([...before, ...after], options, BUILT_IN_NAMES);
  if (invocation.has("help")) {
    print(commandHelp(name, command));
    return 0;
  }
  const [least, most] = command.count;
  if (invocation.operands.length < least || invocation.operands.length > most) {
    throw new PluginError("usage", `usage: ${usageOf(name, command)}`);
  }
  if (command.home !== "unused") await mindDev(invocation, command.home === "changed");
  return (await command.load()).run(invocation);
}

/** Runs one command line and returns its exit code. */
export async function main(args: string[]): Promise<number> {
  try {
    return await dispatch(args);
  } catch (error) {
    const { dest, path } = Object(error) as { path?: string; dest?: string };
    tell(
      `hermes-plugins: ${errorMessage(path ? storageError("use", dest ?? path, error) : error)}`,
    );
    if (process.env.HERMES_PLUGINS_DEBUG) console.error(error);
    return isPluginError(error, "usage") ? 2 : 1;
  }
}
