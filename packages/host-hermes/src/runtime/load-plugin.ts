import { pathToFileURL } from "node:url";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { asPlugin, type Dispatcher } from "@hermes/plugin-sdk/host";
import { withoutUnset } from "../settings.ts";
import type { PluginSource } from "./frames.ts";

/** Imports a plugin and starts it in `dispatcher`. */
export async function loadPlugin(
  dispatcher: Dispatcher,
  { name, entry, settings, secrets, declared }: PluginSource,
): Promise<void> {
  const module = await import(pathToFileURL(entry).href).catch((cause) => {
    throw new PluginError(
      "invalid_plugin",
      `its code did not load (${errorMessage(cause)}); run hermes-plugins update ${name}`,
      { cause },
    );
  });
  const plugin = asPlugin(module.default, entry);
  if (plugin.name !== name) {
    throw new PluginError(
      "invalid_plugin",
      `its code is now named ${plugin.name}; remove it and add it again`,
    );
  }
  const lacksFields = (["observers", "decisions"] as const).some((kind) =>
    plugin[kind].some(({ hook, fields }) =>
      fields.some(({ path }) => declared?.[kind][hook]?.includes(path) === false),
    ),
  );
  if (lacksFields) {
    throw new PluginError(
      "invalid_plugin",
      `its code reads fields that Hermes was not told to send; run hermes-plugins update ${name}, then restart Hermes`,
    );
  }
  dispatcher.load(plugin, {
    settings: withoutUnset(name, settings).settings,
    secrets,
    tolerant: true,
  });
}
