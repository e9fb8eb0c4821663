import { openHermesConfig, readBridgeStatus } from "@hermes/host-hermes";
import { isTaken } from "./files.ts";
import { enabledIds } from "./install/enablement.ts";
import { pluginFolder } from "./install/installed.ts";
import type { Invocation } from "./invocation.ts";
import { counted } from "./terminal.ts";

async function faultIn(home: string, name: string): Promise<string | undefined> {
  if (!enabledIds(await openHermesConfig(home).read()).includes(name)) return "it is not enabled";
  for (const { node, plugins } of readBridgeStatus(home)) {
    const status = plugins[name];
    if (node.trouble) return "Hermes had no Node";
    if (status?.set_aside) return "Hermes set it aside";
    if (status?.dropped) return `Hermes dropped ${counted(status.dropped, "event")}`;
    if (status?.errors) return `it had ${counted(status.errors, "error")}`;
  }
  return undefined;
}

/** Why a plugin may know less than happened, which only the home can tell outside Hermes. */
export async function whyIncomplete(
  invocation: Invocation,
  name: string,
  home = invocation.home,
): Promise<string | undefined> {
  if (!isTaken(home)) return `There is no home at ${home}; check --home and HERMES_HOME.`;
  // With --plugin, the home need not be one of Hermes.
  if (invocation.has("plugin") || !isTaken(pluginFolder(home, name))) return undefined;
  const fault = await faultIn(home, name).catch(() => "its configuration or status cannot be read");
  return (
    fault &&
    `${name} may have missed events: ${fault}. See: ${invocation.suggest(`doctor ${name}`, home)}`
  );
}
