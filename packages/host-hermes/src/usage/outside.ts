import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostUsage } from "@hermes/plugin-sdk";
import { PACKAGE_ROOT } from "../generate.ts";
import { findProgram } from "../probe.ts";
import { hermesUsage } from "./index.ts";

/** Hermes' own is known to be new enough, and may be the only one. */
function findPython(): string {
  const bin = findProgram(process.env.HERMES_BIN || "hermes", process.env);
  return (bin && findProgram(join(dirname(realpathSync(bin)), "python"), process.env)) || "python3";
}

/** The `usage` service of a program that Hermes did not start. */
export function openHermesUsage(home: string): HostUsage {
  const script = new URL("python/bridge/usage_history.py", PACKAGE_ROOT);
  return hermesUsage(home, { script, python: findPython });
}
