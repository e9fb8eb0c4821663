import { join } from "node:path";
import { isRecord } from "@hermes/plugin-sdk";
import { rootHomeOf } from "../profile.ts";
import { readText } from "../read-text.ts";
import { isRunning } from "../store/locks.ts";

const LONGEST_START_SECONDS = 300;

/** What the gateways that may serve this home last wrote of themselves, if they still run. */
function liveStates(hermesHome: string): Record<string, unknown>[] {
  return [...new Set([hermesHome, rootHomeOf(hermesHome)])].flatMap((home) => {
    try {
      const state: unknown = JSON.parse(readText(join(home, "gateway_state.json"), 1) ?? "{}");
      return isRecord(state) && (typeof state.pid !== "number" || isRunning(state.pid))
        ? [state]
        : [];
    } catch {
      return [];
    }
  });
}

export function isRestarting(hermesHome: string): boolean {
  return liveStates(hermesHome).some(
    (state) => state.restart_requested || state.gateway_state === "draining",
  );
}

/** Who is running, and whether one of them is still starting. */
export function gatewaysAt(
  hermesHome: string,
  now: number,
): { pids: unknown[]; isStarting: boolean } {
  const states = liveStates(hermesHome);
  // A gateway that was killed while starting leaves that word, and its pid can be used again.
  const isStale = (written: unknown): boolean =>
    now - Date.parse(String(written)) / 1000 > LONGEST_START_SECONDS;
  return {
    pids: states.flatMap(({ pid }) => pid ?? []),
    isStarting: states.some(
      (each) => each.gateway_state === "starting" && !isStale(each.updated_at),
    ),
  };
}
