import { PluginError } from "@hermes/plugin-sdk";
import { choosePlugins } from "../choose-plugins.ts";
import type { Invocation } from "../invocation.ts";
import { OWN_PLUGINS } from "../packages/own-packages.ts";
import { pluginTerminal } from "../plugin-output.ts";
import { shellWord } from "../terminal.ts";
import { withTerminalHost } from "../terminal-host.ts";
import { terminalModel } from "../terminal-model.ts";

/** `hermes-plugins <plugin> …`. Everything after the plugin's name is the plugin's to read. */
export async function runSubcommand(
  invocation: Invocation,
  name: string,
  argv: string[],
): Promise<number> {
  const installed = await choosePlugins(invocation);
  const choice = installed.find(({ manifest }) => manifest.name === name);
  if (!choice) {
    throw new PluginError(
      "usage",
      OWN_PLUGINS.includes(name)
        ? `${name} is not installed in ${invocation.home}; add it, or put --plugin ${name} before its name`
        : `"${name}" is neither a command nor an installed plugin; see --help`,
    );
  }
  const [command] = choice.manifest.commands;
  if (!choice.manifest.cli && command) {
    const named = invocation.all("plugin").map((word) => ` --plugin ${shellWord(word)}`);
    const line = invocation.suggest(`run /${command.name}${named.join("")}`);
    throw new PluginError("usage", `${name} has no subcommands; try: ${line}`);
  }
  const { home } = invocation;
  const host = { services: { model: terminalModel(home) } };
  const options = { home, host, plugins: [await choice.load()], installed };
  return withTerminalHost(options, (dispatcher) =>
    dispatcher.cli(
      name,
      invocation.has("help") ? ["--help"] : argv,
      pluginTerminal(invocation, name),
    ),
  );
}
