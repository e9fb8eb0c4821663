import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "@hermes/plugin-sdk";
import { toolsOf } from "@hermes/plugin-sdk/host";
import JSON5 from "json5";
import type { OpenClawApi } from "./openclaw-api.ts";

export const RUNTIME = "openclaw";

/** Both act on a tool's result: to change it, or to end the run before the next model call. */
export function needsMiddleware(plugins: readonly Plugin[]): boolean {
  return plugins
    .flatMap(({ observers, decisions }) => [...observers, ...decisions])
    .some(({ hook }) => hook === "transform_tool_result" || hook === "llm_execution");
}

interface Manifest {
  contracts?: { tools?: string[]; agentToolResultMiddleware?: string[] };
}

export interface ManifestFault {
  advice: string;
  /** A plugin must see every tool's result, and OpenClaw will show it none. */
  holdsTools: boolean;
}

/** OpenClaw drops what `contracts` does not name, and runs the rest as if nothing were missing. */
export function manifestFault(
  { rootDir }: OpenClawApi,
  plugins: readonly Plugin[],
): ManifestFault | undefined {
  const file = rootDir && join(rootDir, "openclaw.plugin.json");
  if (!file || !existsSync(file)) return undefined;
  // OpenClaw takes comments and trailing commas.
  const { contracts = {} } = JSON5.parse<Manifest>(readFileSync(file, "utf8"));
  const lacksMiddleware =
    needsMiddleware(plugins) && !contracts.agentToolResultMiddleware?.includes(RUNTIME);
  const missing = toolsOf(plugins)
    .filter(({ name }) => !contracts.tools?.includes(name))
    .map(({ name }) => `"${name}" to contracts.tools`);
  if (lacksMiddleware) missing.push(`"${RUNTIME}" to contracts.agentToolResultMiddleware`);
  if (missing.length === 0) return undefined;
  const isGated = plugins.some(({ decisions }) =>
    decisions.some(({ hook, gate }) => hook === "transform_tool_result" && gate),
  );
  return {
    advice: `In openclaw.plugin.json, add ${missing.join(" and ")}, then restart the gateway.`,
    holdsTools: lacksMiddleware && isGated,
  };
}
