import {
  count,
  createLedger,
  formats,
  type Ledger,
  median,
  percentile,
  sum,
} from "@hermes/plugin-sdk/ledger";
import { isToolCall, ROW, type Row } from "./row.ts";
import { listTurns, openTurn } from "./turns.ts";

/** A blocked call never ran, and a wait for approval is not the tool's doing. */
function runningTime({ status, duration_s, waited_s }: Row): number | null {
  return status === "blocked" || duration_s === null ? null : Math.max(0, duration_s - waited_s);
}

export const ledger: Ledger<typeof ROW> = createLedger({
  command: "tool-log",
  file: "steps.jsonl",
  title: "Tool calls",
  noun: "step",
  hooks: ["post_tool_call"],
  row: ROW,
  session: "session",
  whose: "user",
  where: isToolCall,
  groups: { tools: "name", models: "model", platforms: "platform" },
  metrics: {
    calls: { of: count(), meaning: "Tool calls" },
    failed: {
      of: count((row) => row.status === "failed"),
      meaning: "Tool calls that failed or timed out",
      failuresOf: "calls",
    },
    blocked: {
      of: count((row) => row.status === "blocked"),
      meaning: "Tool calls that a rule or a person refused",
    },
    p50: { of: median(runningTime, formats.wait), meaning: "The median time of a tool call" },
    p95: {
      of: percentile(95, runningTime, formats.wait),
      meaning: "The time within which 95% of tool calls end",
    },
    time: { of: sum(runningTime, formats.wait), meaning: "The time that tools ran" },
  },
  headline: ["calls", "failed", "p50", "p95"],
  perModel: [],
  summary: ["calls", "failed", "blocked", "p50", "p95"],
  footer: "Times leave out waits for approval.",
  recentWhere: isToolCall,
  recentHeadline: ["tool", "result", "took"],
  recentLeftAligned: 2,
  recent: {
    tool: "name",
    result: "status",
    took: { value: runningTime, format: formats.wait },
    model: "model",
    platform: "platform",
  },
  timelines: {
    list: (ctx, query) => listTurns(ctx, ledger, query),
    open: (ctx, id) => openTurn(ctx, ledger, id),
  },
});
