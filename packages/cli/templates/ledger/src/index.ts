import { count, defineLedger, field, formats, latest, median } from "@hermes/plugin-sdk/ledger";

export default defineLedger({
  name: "my-ledger",
  description: "Records which tools the agent calls, and how long they take",
  command: "my-log",
  file: "calls.jsonl",
  title: "Tool calls",
  noun: "tool call",
  // What is stored. Every row also has its time, `ts`.
  row: {
    tool: field.label(80, "unknown"),
    failed: field.flag(),
    seconds: field.optionalSeconds(),
    // A call that is delivered twice counts once.
    call: field.id(),
  },
  // The ledger is handed only the fields in `reads`.
  record: {
    post_tool_call: {
      reads: ["tool_call_id", "turn_id", "tool_name", "status", "duration_ms"],
      row: ({ tool_call_id, turn_id, tool_name, status, duration_ms }) => ({
        tool: tool_name,
        failed: status === "error",
        seconds: duration_ms && duration_ms / 1000,
        call: [tool_call_id, turn_id, tool_name, duration_ms],
      }),
    },
  },
  groups: { tools: "tool" },
  // The table's columns. `hermes-plugins report` shows and charts them too.
  metrics: {
    calls: { of: count(), meaning: "Tool calls" },
    failed: { of: count("failed"), meaning: "Tool calls that failed" },
    median_seconds: { of: median("seconds", formats.decimals(1)), meaning: "A call's duration" },
    last: { of: latest(), meaning: "The latest call" },
  },
  recent: ["tool", "failed", "seconds"],
});
