import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type PastUsage, PluginError } from "@hermes/plugin-sdk";

const TIME_LIMIT_MS = 120_000;
const LARGEST_OUTPUT_BYTES = 500 * 1024 * 1024;

/** Where `usage_history.py` is, and what runs it. */
export interface HistoryReader {
  script: URL;
  python(): string;
}

/** It is read in a process of its own, so that it takes no time from Hermes' threads. */
export async function readUsageHistory(
  home: string,
  { script, python }: HistoryReader,
): Promise<PastUsage[] | undefined> {
  const file = join(home, "state.db");
  if (!existsSync(file)) return undefined;
  const { stdout } = await promisify(execFile)(python(), ["-I", fileURLToPath(script), file], {
    timeout: TIME_LIMIT_MS,
    maxBuffer: LARGEST_OUTPUT_BYTES,
    windowsHide: true,
  }).catch((cause) => {
    const reason =
      cause.code === "ENOENT"
        ? "that takes Python, and none was found; run the command with `hermes` in place of `hermes-plugins`"
        : String(cause.stderr).trim().split("\n").at(-1) || cause.message;
    throw new PluginError("unavailable", `cannot read ${file}: ${reason}`, { cause });
  });
  return stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
