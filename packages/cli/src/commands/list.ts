import { openHermesConfig } from "@hermes/host-hermes";
import { enabledIds } from "../install/enablement.ts";
import { installedPlugins } from "../install/installed.ts";
import { readProject } from "../install/records.ts";
import type { Invocation } from "../invocation.ts";
import { findOwnPackage, OWN_PLUGINS } from "../packages/own-packages.ts";
import { aligned, print, printable, tell } from "../terminal.ts";

export async function run(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  const enabled = enabledIds(await openHermesConfig(home).read());
  const installed = installedPlugins(home);
  const { plugins: records } = readProject(home);
  const plugins = installed.map(({ name, version, packageName, manifest, wasAdded }) => ({
    name,
    version,
    enabled: enabled.includes(name),
    commands: manifest.commands.map((command) => `/${command.name}`),
    package: packageName,
    source: wasAdded ? (records[name]?.source ?? "unknown") : "hermes plugins install",
  }));
  if (invocation.has("json")) {
    print(JSON.stringify(plugins, undefined, 2));
    return 0;
  }
  const rows = plugins.map((each) => [
    each.name,
    each.version,
    each.enabled ? "enabled" : "disabled",
    each.commands.join(" "),
    each.source === each.name ? each.package : each.source,
  ]);
  if (rows.length === 0) tell(`No plugins are installed in ${home}.`);
  else
    print(
      printable(aligned([["plugin", "version", "state", "commands", "from"], ...rows]).join("\n")),
    );
  const others = OWN_PLUGINS.filter(
    (name) => findOwnPackage(name) && !plugins.some((each) => each.name === name),
  );
  if (others.length > 0 && (rows.length === 0 || process.stderr.isTTY))
    tell(`You can add: ${others.join(", ")}`);
  return 0;
}
