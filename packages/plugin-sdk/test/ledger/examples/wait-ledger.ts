import {
  count,
  createStopwatch,
  defineLedger,
  field,
  formats,
  maximum,
  median,
  sum,
} from "@hermes/plugin-sdk/ledger";

const ANSWERS = ["once", "session", "always", "deny", "submitted", "provided"];
const waits = createStopwatch();

export default defineLedger({
  name: "wait-ledger",
  description: "Records how long the agent waits for a person",
  command: "waits",
  file: "waits.jsonl",
  title: "Waits",
  row: {
    kind: field.label(40, "unknown"),
    outcome: field.label(40, "unknown"),
    wait_s: field.optionalSeconds(),
  },
  record: {
    on_human_input_request: {
      reads: ["request_id"],
      row: ({ request_id = "" }, ctx) => waits.start(ctx, request_id),
    },
    on_human_input_resolved: {
      reads: ["request_id", "kind", "outcome"],
      row: ({ request_id = "", ...event }, ctx) => ({
        ...event,
        wait_s: waits.stop(ctx, request_id),
      }),
    },
  },
  groups: { kinds: "kind" },
  summary: {
    waits: count(),
    answered: count((row) => ANSWERS.includes(row.outcome)),
    "total wait": sum("wait_s", formats.wait),
    median: median("wait_s", formats.wait),
    longest: maximum("wait_s", formats.wait),
  },
  order: [sum("wait_s"), count()],
  recent: { kind: "kind", ended: "outcome", wait: { value: "wait_s", format: formats.wait } },
});
