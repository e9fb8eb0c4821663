import {
  count,
  defineLedger,
  distinct,
  field,
  latest,
  type Measure,
} from "@hermes/plugin-sdk/ledger";

/** Whole words only, so that `renewed_lease` is not taken for /new. */
function causeOf(...reasons: (string | undefined)[]): string {
  const words = reasons.flatMap((reason = "") =>
    reason
      .trim()
      .slice(0, 40)
      .toLowerCase()
      .split(/[^a-z]+/),
  );
  if (words.includes("new") || words.includes("reset")) return "new";
  return words.some((word) => /^stop(ped|ping)?$/.test(word)) ? "stop" : "other";
}

const causedBy = (cause: string): Measure<{ cause: string }> => count((row) => row.cause === cause);

export default defineLedger({
  name: "stop-ledger",
  description: "Records which turns were stopped, where and how",
  privacy: {
    stores: [
      "One row per stopped turn: time, platform, cause and a hash of the session key. No chat text.",
    ],
  },
  command: "stop-log",
  file: "stops.jsonl",
  title: "Stopped turns",
  noun: "stop",
  row: {
    session: field.hash(),
    platform: field.label(40, "unknown"),
    cause: field.label(40, "other"),
    detail: field.label(40, "unknown"),
  },
  record: {
    agent_loop_stopped: {
      reads: ["session_key", "platform", "reason", "invalidation_reason"],
      row: (event) => ({
        session: event.session_key,
        platform: event.platform,
        cause: causeOf(event.reason, event.invalidation_reason),
        detail: event.invalidation_reason,
      }),
    },
  },
  session: "session",
  groups: { platforms: (row) => row.platform },
  metrics: {
    stops: { of: count(), meaning: "Turns that were stopped" },
    by_stop: { of: causedBy("stop"), meaning: "Turns stopped by /stop", heading: "by /stop" },
    by_new: { of: causedBy("new"), meaning: "Turns stopped by /new", heading: "by /new" },
    sessions: { of: distinct("session"), meaning: "Sessions with a stop" },
    last: { of: latest(), meaning: "The latest stop" },
  },
  headline: ["stops"],
  footer: "A command sent while no turn was running is not counted.",
  recent: {
    platform: "platform",
    cause: "cause",
    detail: "detail",
    session: (row) => row.session || null,
  },
});
