import { isPluginName } from "../build-plugin.ts";
import { PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { CONTRACT_VERSION, type Plugin } from "../plugin.ts";

/** Returns `value`, such as a module's default export, if it is a plugin that this SDK can run. */
export function asPlugin(value: unknown, source = "this object"): Plugin {
  // Node gives a CommonJS build's exports as the default export.
  if (isRecord(value) && !("contract" in value) && isRecord(value.default)) {
    return asPlugin(value.default, source);
  }
  if (isRecord(value) && typeof value.contract === "number" && value.contract > CONTRACT_VERSION) {
    throw new PluginError(
      "newer_contract",
      `${source} needs plugin contract ${value.contract}, and this release runs contract ${CONTRACT_VERSION}; update Hermes Plugins, or install an older release of the plugin`,
    );
  }
  if (
    !isRecord(value) ||
    typeof value.contract !== "number" ||
    !isPluginName(value.name) ||
    !Array.isArray(value.observers)
  ) {
    throw new PluginError(
      "invalid_plugin",
      `${source} is not a plugin; a plugin's default export is the result of definePlugin or defineLedger`,
    );
  }
  return value as unknown as Plugin;
}
