import { isDeepStrictEqual } from "node:util";
import {
  expandVariables,
  openHermesConfig,
  parseConfigValue,
  settingsFor,
  settingsPath,
} from "@hermes/host-hermes";
import {
  type ConfigChange,
  isPluginError,
  isRecord,
  type Plugin,
  PluginError,
} from "@hermes/plugin-sdk";
import { type PluginManifest, readSettings } from "@hermes/plugin-sdk/host";
import { nearest, suggest } from "@hermes/plugin-sdk/internal";
import { type Choice, choosePlugins } from "../choose-plugins.ts";
import { sentence } from "../doctor/findings.ts";
import { type HomeConfig, readHomeConfig } from "../home-config.ts";
import type { Invocation } from "../invocation.ts";
import { readSecrets } from "../secrets.ts";
import { print, printable, tell } from "../terminal.ts";

type Values = Record<string, unknown>;
type Fault = { key?: string; message: string; fault?: string };

/** A setting without a usable default makes `readSettings` throw, and must still be mendable. */
function tryReading(plugin: Plugin, settings: unknown): { values: Values; faults: Fault[] } {
  try {
    const read = readSettings(plugin, settings);
    const faults = read.problems.map((each) => ({
      ...each,
      message: `${plugin.name}: ${each.message}`,
    }));
    return { values: read.settings as Values, faults };
  } catch (error) {
    if (!isPluginError(error, "invalid_settings")) throw error;
    return { values: settings as Values, faults: [{ message: error.message }] };
  }
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Tells what is wrong with a plugin's settings, and returns each as it takes effect. */
async function describe({ manifest, load }: Choice, config: HomeConfig) {
  const { settings: given, problems } = config.settingsOf(manifest);
  const read = tryReading(await load(), given);
  for (const mistake of problems) tell(sentence(mistake));
  for (const { message } of read.faults) tell(message);
  const written = settingsFor(config.written, manifest);
  return Object.entries(manifest.settings).map(([key, { default: fallback, description }]) => {
    // A variable often holds a secret, so its name is shown instead.
    const hasVariable = key in given && !isDeepStrictEqual(given[key], written[key]);
    const value = hasVariable ? written[key] : read.values[key];
    return { key, value, default: fallback, description };
  });
}

async function list(choices: readonly Choice[], config: HomeConfig): Promise<void> {
  for (const choice of choices) {
    const lines = (await describe(choice, config)).flatMap((setting) => {
      const [value, fallback] = [setting.value, setting.default].map((it) => JSON.stringify(it));
      const remark = value === fallback ? "default" : `default: ${fallback ?? "not set"}`;
      const line = `  ${setting.key}: ${value ?? "not set"}  (${remark})`;
      return setting.description ? [line, `      ${setting.description}`] : line;
    });
    print(printable([choice.manifest.name, lines.join("\n") || "  no settings", ""].join("\n")));
  }
}

/** What `text` means for that setting, in the form to store. Throws if the plugin cannot use it. */
function checked(
  { plugin, manifest }: { plugin: Plugin; manifest: PluginManifest },
  { key, text }: { key: string; text: string },
  config: HomeConfig,
  home: string,
): unknown {
  const isText = manifest.settings[key]?.type === "string" || !/^\s*[[{]/.test(text);
  const typed = isText ? text : parseConfigValue(text);
  const expanded = expandVariables(typed, readSecrets(home), (name) => {
    throw new PluginError("usage", `${name} is not set; put it in the home's .env first`);
  });
  const { settings } = config.settingsOf(manifest);
  // Judged among the other settings, but not for the mistakes that those have by themselves.
  const { [key]: _replaced, ...others } = settings;
  const known = tryReading(plugin, others).faults.map(({ message }) => message);
  const read = tryReading(plugin, { ...others, [key]: expanded });
  const faults = read.faults.filter((each) => each.key === key || !known.includes(each.message));
  if (faults.length > 0) {
    const reasons = faults.map(({ fault, message }) => fault ?? message);
    throw new PluginError("usage", [`${key} was not changed.`, ...reasons].join("\n"));
  }
  // "5" is stored as 5 and "a, b" as a list, unless that would spell out a variable.
  const value = read.values[key];
  const isPlain = [value].flat().every((item) => typeof item !== "object");
  return isText && expanded === text && isPlain && typeof value !== "string" ? value : typed;
}

/** Deletes the key at `path`, then each mapping above it that held nothing else. */
function deletions(parent: unknown, path: readonly string[], depth = 0): ConfigChange[] {
  const key = path[depth] ?? "";
  if (!isRecord(parent) || !Object.hasOwn(parent, key)) return [];
  const own = { path: path.slice(0, depth + 1), value: undefined };
  if (depth === path.length - 1) return [own];
  const inner = deletions(parent[key], path, depth + 1);
  const isEmptied = inner.at(-1)?.path.length === depth + 2;
  return isEmptied && Object.keys(parent[key] as object).length === 1 ? [...inner, own] : inner;
}

/** Also from the plugins that this one replaces, whose value would otherwise show through. */
async function unset(home: string, { name, replaces }: PluginManifest, key: string) {
  const file = openHermesConfig(home);
  for (const id of [name, ...replaces]) {
    await file.change(deletions(await file.read(), [...settingsPath(id), key]));
  }
}

export async function run(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  const [name, key, text] = invocation.operands;
  const isUnset = invocation.has("unset");
  if (isUnset && (key === undefined || text !== undefined)) {
    throw new PluginError("usage", "--unset takes a plugin and a key, and no value");
  }
  const choices = await choosePlugins(invocation);
  const choice = choices.find(({ manifest }) => manifest.name === name);
  if (name !== undefined && !choice) {
    const meant = nearest(
      name,
      choices.map(({ manifest }) => manifest.name),
    );
    const advice = meant ? `did you mean ${meant}?` : `see ${invocation.suggest("list")}`;
    throw new PluginError("usage", `${name} is not installed in ${home}`, { advice });
  }
  const config = await readHomeConfig(home);
  for (const mistake of config.problems) tell(sentence(mistake));
  if (!choice || key === undefined) {
    if (choices.length === 0) tell(`No plugins are installed in ${home}.`);
    await list(choice ? [choice] : choices, config);
    return 0;
  }

  const { manifest } = choice;
  const isWritten = Object.hasOwn(settingsFor(config.written, manifest), key);
  // A misspelt key can be unset.
  if (!Object.hasOwn(manifest.settings, key) && !(isUnset && isWritten)) {
    const advice = suggest(key, Object.keys(manifest.settings));
    throw new PluginError("usage", `${name} has no setting ${key}`, { advice });
  }
  if (isUnset) {
    await unset(home, manifest, key);
    tell(`${name}: ${key} is not set${isWritten ? " any more" : ""}.`);
  } else if (text !== undefined) {
    const value = checked({ plugin: await choice.load(), manifest }, { key, text }, config, home);
    await openHermesConfig(home).change([{ path: [...settingsPath(manifest.name), key], value }]);
    tell(`${name}: ${key} is now ${shown(value)}.`);
  } else {
    const { value } = (await describe(choice, config)).find((each) => each.key === key) ?? {};
    if (value === undefined) tell(`${name}: ${key} is not set.`);
    else print(printable(shown(value)));
  }
  return 0;
}
