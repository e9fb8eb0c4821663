import { join } from "node:path";
import { type Variables, withDotEnv } from "@hermes/host-hermes";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { readSmallFile } from "./files.ts";

export const readDotEnv = (home: string): string => readSmallFile(join(home, ".env")) ?? "";

/** The home's `.env` over the environment, as in Hermes. A plugin gets only what it declared. */
export function readSecrets(home: string, environment: Variables = process.env): Variables {
  return withDotEnv(readDotEnv(home), environment);
}

export function missingSecrets({ secrets }: PluginManifest, home: string): string[] {
  const required = Object.keys(secrets).filter((name) => secrets[name]?.required);
  const found = required.length > 0 ? readSecrets(home) : {};
  return required.filter((name) => !found[name]);
}
