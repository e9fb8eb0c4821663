import { Console } from "node:console";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { errorMessage, type Plugin, PluginError } from "@hermes/plugin-sdk";
import { asPlugin } from "@hermes/plugin-sdk/host";

/** Runs a module and returns its plugin. `label` names it in errors. */
export async function importPlugin(entry: string, label: string): Promise<Plugin> {
  if (!existsSync(entry)) {
    throw new PluginError("invalid_plugin", `${label} cannot be loaded: ${entry} is missing`);
  }
  // A plugin's console.log must not end up inside a JSON result.
  globalThis.console = new Console(process.stderr);
  let exported: unknown;
  try {
    exported = (await import(pathToFileURL(entry).href)).default;
  } catch (error) {
    throw new PluginError("invalid_plugin", `${label} cannot be loaded: ${errorMessage(error)}`, {
      cause: error,
    });
  }
  return asPlugin(exported, label);
}
