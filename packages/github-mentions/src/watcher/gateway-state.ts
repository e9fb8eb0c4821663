import { join } from "node:path";
import { isRecord } from "@hermes/plugin-sdk";
import { rootHomeOf } from "../profile.ts";
import { readText } from "../read-text.ts";
import { isRunning } from "../store/locks.ts";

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

export function isStarting(hermesHome: string): boolean {
  return liveStates(hermesHome).some((state) => state.gateway_state === "starting");
}
