import { join } from "node:path";
import { parseEnv } from "node:util";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { readSmallFile } from "./files.ts";

export type Secrets = Record<string, string | undefined>;

/** The environment, over the home's `.env`. The dispatcher hands a plugin only what it declared. */
export function readSecrets(home: string): Secrets {
  const given = Object.entries(process.env).filter(([, value]) => value);
  return { ...parseEnv(readSmallFile(join(home, ".env")) ?? ""), ...Object.fromEntries(given) };
}

export function missingSecrets({ secrets }: PluginManifest, home: string): string[] {
  const required = Object.keys(secrets).filter((name) => secrets[name]?.required);
  const found = required.length > 0 ? readSecrets(home) : {};
  return required.filter((name) => !found[name]);
}
