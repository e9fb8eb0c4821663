import { withDerivedHooks } from "@hermes/host-hermes";
import { type OutputFormat, PluginError } from "@hermes/plugin-sdk";
import { parseCommandLine } from "@hermes/plugin-sdk/host";
import { choosePlugins } from "../choose-plugins.ts";
import { installedHooks, recordedHooks } from "../host-hooks.ts";
import type { Invocation } from "../invocation.ts";
import { whyIncomplete } from "../not-recording.ts";
import { pluginOutput } from "../plugin-output.ts";
import { tell } from "../terminal.ts";
import { withTerminalHost } from "../terminal-host.ts";
import { terminalModel } from "../terminal-model.ts";
import { timeOptions } from "../time-options.ts";

function formatOf(invocation: Invocation): OutputFormat {
  const [format = "text", other] = (["json", "csv"] as const).filter((name) =>
    invocation.has(name),
  );
  if (other) throw new PluginError("usage", "--json and --csv exclude each other; give one");
  return format;
}

/** `--tz` is missing because ledgers take it themselves. */
const OWN_OPTION = /\s(--(?:json|csv|now|plugin|home|profile))(?=[\s=]|$)/;

/** Called only once the line has failed, because such a word may be part of a user's text. */
function refuseQuotedOption(line: string): void {
  const option = OWN_OPTION.exec(line)?.[1];
  if (!option) return;
  throw new PluginError(
    "usage",
    `${option} is an option of run, not of the slash command; move it after the closing quote`,
  );
}

export async function run(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  const line = invocation.operands.join(" ");
  const format = formatOf(invocation);
  const time = timeOptions(invocation);
  const { name } = parseCommandLine(line);
  const choices = await choosePlugins(invocation);
  const owner = choices.find(({ manifest }) =>
    manifest.commands.some((each) => each.name === name),
  );
  if (!owner) {
    refuseQuotedOption(line);
    const known = choices.flatMap(({ manifest }) =>
      manifest.commands.map((each) => `/${each.name}`),
    );
    const there = known.length > 0 ? `there are ${known.join(", ")}` : `there are none in ${home}`;
    throw new PluginError(
      "usage",
      `no plugin has the command /${name} (${there}); add its plugin, or name it with --plugin`,
    );
  }
  const hooks =
    recordedHooks(home) ?? (invocation.has("plugin") ? undefined : installedHooks(home));
  const host = {
    ...time,
    hooks: hooks && withDerivedHooks(hooks),
    services: { model: terminalModel(home) },
  };
  const columns = process.stdout.columns || Number(process.env.COLUMNS) || undefined;
  const result = await withTerminalHost(
    {
      home,
      plugins: [await owner.load()],
      installed: choices,
      host,
      toleratesConfig: invocation.has("plugin"),
    },
    (dispatcher) => dispatcher.command(line, { format, columns, origin: { platform: "cli" } }),
  );
  if (result?.status === "usage") refuseQuotedOption(line);
  const { print, printError } = pluginOutput(invocation, owner.manifest.name);
  const text = result?.parts.join("\n\n").replace(/\n$/, "");
  if (text) (result?.status === "ok" ? print : printError)(text);
  const doubt = result?.status === "ok" && (await whyIncomplete(invocation, owner.manifest.name));
  if (doubt) tell(doubt);
  return { ok: 0, failed: 1, usage: 2 }[result?.status ?? "failed"];
}
