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
  },
  // The ledger is handed only the fields in `reads`.
  record: {
    post_tool_call: {
      reads: ["tool_name", "status", "duration_ms"],
      row: ({ tool_name, status, duration_ms }) => ({
        tool: tool_name,
        failed: status === "error",
        seconds: duration_ms && duration_ms / 1000,
      }),
    },
  },
  groups: { tools: "tool" },
  summary: {
    calls: count(),
    failed: count("failed"),
    "median seconds": median("seconds", formats.decimals(1)),
    last: latest(),
  },
  recent: ["tool", "failed", "seconds"],
});
