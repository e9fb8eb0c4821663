import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { stringify } from "yaml";

const HERMES_TYPES: Record<string, string> = {
  string: "str",
  integer: "int",
  number: "float",
  boolean: "bool",
  array: "list",
  object: "dict",
};

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

/** Hermes' manifest. It sets no `requires_hermes`: the bridge probes for what it needs. */
export function renderPluginYaml(
  manifest: PluginManifest,
  version: string,
  hooks: readonly string[],
  middleware: readonly string[],
): string {
  const secrets = (wanted: boolean): object[] =>
    Object.entries(manifest.secrets)
      .filter(([, { required = false }]) => required === wanted)
      .map(([name, { description }]) => ({ name, description, secret: true }));
  const settings = Object.entries(manifest.settings).map(([name, setting]) => [
    name,
    { ...setting, type: HERMES_TYPES[setting.type ?? ""], required: setting.required || undefined },
  ]);
  const fields = {
    name: manifest.name,
    version,
    description: manifest.description,
    kind: "standalone",
    provides_hooks: hooks,
    provides_tools: unlessEmpty((manifest.tools ?? []).map(({ name }) => name)),
    provides_middleware: unlessEmpty(middleware),
    requires_env: unlessEmpty(secrets(true)),
    optional_env: unlessEmpty(secrets(false)),
    config_schema: unlessEmpty(Object.fromEntries(settings)),
  };
  // Python reads YAML 1.1, in which an unquoted `no` is a boolean.
  return stringify(fields, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}
