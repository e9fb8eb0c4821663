import type { Origin } from "../origin.ts";

/** The `caller` of a hook whose host gave none: whoever the origin names, if anyone. */
export function callerIn(origin: Origin, payload: Record<string, unknown>): object | undefined {
  const caller = {
    root_session_id: payload.session_id ?? origin.session_id,
    root_turn_id: payload.turn_id,
    // Not first: V8 is slow to add keys to a clone.
    ...origin,
    platform: origin.platform ?? payload.platform,
  };
  return Object.values(caller).some((fact) => fact != null) ? caller : undefined;
}
