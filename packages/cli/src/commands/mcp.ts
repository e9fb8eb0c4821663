import { withDerivedHooks } from "@hermes/host-hermes";
import { declaration, reserveStdout, serveMcp } from "@hermes/host-mcp";
import { errorMessage, type Plugin } from "@hermes/plugin-sdk";
import { type Choice, choosePlugins } from "../choose-plugins.ts";
import { installedHooks, recordedHooks } from "../host-hooks.ts";
import type { Invocation } from "../invocation.ts";
import { interruption, tell } from "../terminal.ts";
import { withTerminalHost } from "../terminal-host.ts";

/** The plugins that have tools or change their results. Ledgers load on the first query. */
async function loadActors(choices: readonly Choice[]): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  for (const { manifest, load } of choices) {
    const redacts = manifest.decisions.some(({ hook }) => declaration.hooks.includes(hook));
    if (!redacts && !manifest.tools?.length) continue;
    try {
      plugins.push(await load());
    } catch (error) {
      // Without it, results would go out unredacted.
      if (redacts) throw error;
      tell(`The tools of ${manifest.name} are left out: ${errorMessage(error)}`);
    }
  }
  return plugins;
}

export async function run(invocation: Invocation): Promise<number> {
  reserveStdout();
  const { home } = invocation;
  const isNamed = invocation.has("plugin");
  const installed = await choosePlugins(invocation);
  // A report says which hooks are never fired by the Hermes that records, not by this host.
  const hooks = recordedHooks(home) ?? (isNamed ? undefined : installedHooks(home));
  const host = {
    hooks: hooks && [...withDerivedHooks(hooks), ...declaration.hooks],
    features: declaration.features,
  };
  const plugins = await loadActors(installed);
  if (process.stdin.isTTY) tell("This serves an MCP client over stdio. Ctrl+C stops it.");
  await withTerminalHost(
    { home, plugins, installed, host, toleratesConfig: isNamed },
    (dispatcher) => serveMcp(dispatcher, { signal: interruption() }),
  );
  return 0;
}
