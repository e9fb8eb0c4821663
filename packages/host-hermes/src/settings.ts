import { isRecord } from "@hermes/plugin-sdk";
import { nearest } from "@hermes/plugin-sdk/internal";
import { expandVariables } from "./config/variables.ts";
import { PLUGIN_KEYS, TOP_LEVEL_KEYS } from "./hermes-keys.ts";

interface Named {
  name: string;
  replaces?: readonly string[] | undefined;
}

/** Something in `config.yaml` that was meant for a plugin, and that the plugin never gets. */
export interface MisplacedSetting {
  /** Where it stands, such as `plugins.usage_ledger.daily_budget`. */
  key: string;
  /** What to do about it. */
  advice: string;
  /** Both, as one sentence. */
  message: string;
}

/** Where in `config.yaml` the settings of the plugin with this name belong. */
export function settingsPath(name: string): string[] {
  return ["plugins", "entries", name, "settings"];
}

function child(parent: unknown, key: string): Record<string, unknown> {
  const value = isRecord(parent) ? parent[key] : undefined;
  return isRecord(value) ? value : {};
}

/** A plugin's settings in a parsed `config.yaml`, laid over those of the plugins it replaces. */
export function settingsFor(config: unknown, plugin: Named): Record<string, unknown> {
  const layers = [...(plugin.replaces ?? []), plugin.name].map((id) =>
    settingsPath(id).reduce(child, child({ config }, "config")),
  );
  // `key:` with nothing after it means "not set".
  return Object.fromEntries(layers.flatMap(Object.entries).filter(([, value]) => value !== null));
}

/**
 * Hermes leaves a variable that is not set as it was written, which could name a folder to move
 * files into. So such a setting takes its default, and `unset` has a sentence for it.
 */
export function withoutUnset(
  name: string,
  expanded: Record<string, unknown>,
): { settings: Record<string, unknown>; unset: string[] } {
  const unset: string[] = [];
  const kept = Object.entries(expanded).filter(([key, value]) => {
    const variables = new Set<string>();
    expandVariables(value, {}, (variable) => variables.add(variable));
    if (variables.size === 0) return true;
    const path = [...settingsPath(name), key].join(".");
    unset.push(`${path} needs ${[...variables].join(" and ")}, which is not set`);
    // A list or mapping keeps its other items.
    return typeof value === "object";
  });
  return { settings: Object.fromEntries(kept), unset };
}

const SETTINGS_WORDS = ["settings", "config", "configuration", "options"];

const bare = (word: string): string => word.toLowerCase().replace(/^@hermes\/|[\s_-]/g, "");

/** What the keys on the way down said about whose settings these are. */
type Evidence = "none" | "similar name" | "name" | "name and settings";

/**
 * Finds a plugin's settings at the wrong level of `config.yaml`, or under a misspelt name.
 * It needs only an outline: mappings and nulls as they are, and anything for the other values.
 * `others` are the names of the other plugins in the home, whose entries are left alone.
 */
export function misplacedSettings(
  config: unknown,
  plugin: Named & { keys: readonly string[] },
  others: readonly string[] = [],
): MisplacedSetting[] {
  const ids = [plugin.name, ...(plugin.replaces ?? [])];
  const rightPaths = ids.map((id) => settingsPath(id).join("\n"));
  const home = settingsPath(plugin.name).join(".");

  function finding(path: string[], advice: string): MisplacedSetting[] {
    const key = path.join(".");
    return [{ key, advice, message: `${key} in config.yaml is ignored; ${advice}` }];
  }

  function settingMeant(word: string, evidence: Evidence, depth: number): string | undefined {
    if (evidence === "name and settings") return nearest(word, plugin.keys) ?? word;
    if ((depth === 0 ? TOP_LEVEL_KEYS : PLUGIN_KEYS).includes(word)) return undefined;
    return evidence === "name"
      ? nearest(word, plugin.keys)
      : plugin.keys.find((key) => bare(key) === bare(word));
  }

  /** The evidence below `word`, or nothing if that part of the file is someone else's. */
  function below(word: string, evidence: Evidence): Evidence | undefined {
    if (ids.some((id) => bare(id) === bare(word))) return "name";
    if (others.includes(word) || PLUGIN_KEYS.includes(word)) return undefined;
    if (nearest(word, SETTINGS_WORDS)) return evidence === "name" ? "name and settings" : evidence;
    if (evidence !== "none") return undefined;
    if (word === "entry" || nearest(word, ["plugins", "entries"])) return "none";
    return nearest(word, ids) && !TOP_LEVEL_KEYS.includes(word) ? "similar name" : undefined;
  }

  function search(value: unknown, path: string[], evidence: Evidence): MisplacedSetting[] {
    if (value === null || path.length > 6) return [];
    if (!isRecord(value)) {
      return evidence === "name and settings" || (evidence === "name" && path.length === 3)
        ? finding(path, `write each setting as "key: value" on a line of its own under ${home}`)
        : [];
    }
    if (rightPaths.includes(path.join("\n"))) return [];
    return Object.entries(value).flatMap(([key, inner]) => {
      // A dotted key is one key to YAML, but was meant as a path.
      const words = key.split(".");
      const last = words.pop() ?? "";
      const here = words.reduce<Evidence | undefined>(
        (soFar, word) => soFar && below(word, soFar),
        evidence,
      );
      if (!here || inner === null) return [];
      const next = plugin.keys.includes(last) ? undefined : below(last, here);
      if (next) return search(inner, [...path, key], next);
      const meant = others.includes(last) ? undefined : settingMeant(last, here, path.length);
      if (!meant) return [];
      const nested = words.length > 0 ? ", with each part nested on a line of its own" : "";
      return finding([...path, key], `move it to ${home}.${meant}${nested}`);
    });
  }

  return search(config, [], "none");
}
