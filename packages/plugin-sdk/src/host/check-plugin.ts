import { isPluginName } from "../define-plugin.ts";
import { describeIssues, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { CONTRACT_VERSION, type Plugin } from "../plugin.ts";
import { cutText, printableText } from "../text/plain.ts";

/** Returns `value`, such as a module's default export, if it is a plugin that this SDK can run. */
export function asPlugin(value: unknown, source = "this object"): Plugin {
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

/** The user's settings with their defaults. Throws `invalid_settings`, naming the setting. */
export function parseSettings(plugin: Plugin, settings: unknown): unknown {
  const parsed = plugin.settings?.safeParse(settings ?? {});
  if (!parsed || parsed.success) return parsed?.data;
  throw new PluginError(
    "invalid_settings",
    `${plugin.name}: a setting is wrong (${describeIssues(parsed.error)}); correct or remove it, then restart`,
  );
}

/** A misspelt setting would otherwise leave its default in force without a word. */
export function settingsWarning(given: unknown, parsed: unknown): string | undefined {
  if (!isRecord(given) || !isRecord(parsed)) return undefined;
  const ignored = Object.keys(given).filter((key) => given[key] != null && !(key in parsed));
  if (ignored.length === 0) return undefined;
  const names = cutText(printableText(ignored.join(", ")), 200, "…");
  return `there is no setting ${names}; correct the spelling or remove it`;
}
