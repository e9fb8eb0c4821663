import { isDeepStrictEqual } from "node:util";
import { type ConfigChange, isRecord } from "@hermes/plugin-sdk";
import { PLUGIN } from "../settings.ts";

export const SETTINGS_PATH = ["plugins", "entries", PLUGIN, "settings"];

export function valueAt(config: unknown, path: readonly string[]): unknown {
  return path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), config);
}

export function mapAt(
  config: unknown,
  path: readonly string[],
): Record<string, unknown> | undefined {
  const value = valueAt(config, path);
  return isRecord(value) ? value : undefined;
}

/** The places where Hermes looks for a platform's block, the winning one first. */
export function platformPaths(platform: string): string[][] {
  return [
    ["gateway", platform],
    ["platforms", platform],
    ["gateway", "platforms", platform],
  ];
}

/** Where a platform's option is set in the way that counts, if it is set. */
export function findOption(config: unknown, platform: string, key: string): string[] | undefined {
  const blocks = platformPaths(platform);
  const inExtra = key === "enabled" ? [] : blocks.map((block) => [...block, "extra", key]);
  return [...inExtra, ...blocks.map((block) => [...block, key])].find(
    (path) => valueAt(config, path) != null,
  );
}

export function withoutNoOps(config: unknown, changes: ConfigChange[]): ConfigChange[] {
  return changes.filter(({ path, value }) => !isDeepStrictEqual(valueAt(config, path), value));
}

function show(key: string | undefined, value: unknown): string {
  if (key === "secret") return String(value).startsWith("${") ? String(value) : "(hidden)";
  if (key === "prompt") return `(${String(value).length} characters)`;
  return isRecord(value) ? `(${Object.keys(value).join(", ")})` : JSON.stringify(value);
}

/** The changes as a diff, without any secret. */
export function describeChanges(config: unknown, changes: ConfigChange[]): string[] {
  return changes.flatMap(({ path, value }) =>
    Object.entries({ "-": valueAt(config, path), "+": value })
      .filter(([, each]) => each !== undefined)
      .map(([sign, each]) => `${sign} ${path.join(".")}: ${show(path.at(-1), each)}`),
  );
}
