import { basename, dirname, join, resolve } from "node:path";
import { type GatewayState, isRecord } from "@hermes/plugin-sdk";
import { decodeText, readUpTo, systemErrorCode } from "@hermes/plugin-sdk/storage";

const LONGEST_START_SECONDS = 300;
const LARGEST_FILE_BYTES = 2 ** 20;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemErrorCode(error) === "EPERM";
  }
}

/** What a home's gateway last wrote of itself, if it still runs. */
function liveState(home: string): Record<string, unknown>[] {
  try {
    const bytes = readUpTo(join(home, "gateway_state.json"), LARGEST_FILE_BYTES);
    const state: unknown = JSON.parse((bytes && decodeText(bytes)) ?? "{}");
    return isRecord(state) && (typeof state.pid !== "number" || isRunning(state.pid))
      ? [state]
      : [];
  } catch {
    return [];
  }
}

/** Covers the default profile's gateway too, which serves every profile when they are multiplexed. */
export function readGatewayState(home: string, now = Date.now() / 1000): GatewayState {
  const parent = dirname(resolve(home));
  const homes = basename(parent) === "profiles" ? [home, dirname(parent)] : [home];
  const states = homes.flatMap(liveState);
  // A gateway that was killed while starting leaves that word, and its pid can be used again.
  const isStale = (written: unknown): boolean =>
    now - Date.parse(String(written)) / 1000 > LONGEST_START_SECONDS;
  return {
    runs: states.flatMap(({ pid }) => pid ?? []).map(String),
    isStarting: states.some((it) => it.gateway_state === "starting" && !isStale(it.updated_at)),
    isRestarting: states.some((it) => it.restart_requested || it.gateway_state === "draining"),
  };
}
