import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { count, defineLedger, field, formats, median, ratio, sum } from "../../src/ledger/index.ts";
import { hostFor, storedRows } from "./python-parity.ts";
import { NOW } from "./support.ts";

function ledgerWith(change = {}) {
  return defineLedger({
    name: "tools",
    description: "Counts tool calls",
    command: "tools",
    file: "tools.jsonl",
    title: "Tools",
    row: { tool: field.label(40), errored: field.flag(), ms: field.count(), call: field.id() },
    record: {
      post_tool_call: {
        reads: ["tool_name", "tool_call_id", "duration_ms"],
        row: ({ tool_name, tool_call_id, duration_ms }) => ({
          tool: tool_name,
          ms: duration_ms,
          call: [tool_call_id, duration_ms],
        }),
      },
    },
    groups: { tools: "tool" },
    metrics: {
      calls: { of: count(), meaning: "Calls" },
      failures: { of: ratio(count("errored"), count(), formats.percent), meaning: "Failures" },
      median: { of: median("ms"), meaning: "Median" },
      doubled: { of: median((row) => 2 * row.ms), meaning: "Median of a function" },
      mean: { of: ratio(sum("ms"), count()), meaning: "Mean" },
    },
    total: "always",
    recent: ["tool"],
    ...change,
  });
}

const totalIn = async (host) => JSON.parse(await host.command("/tools", { format: "json" })).total;

function hostWithOldRows(plugin) {
  const host = hostFor(plugin, { now: NOW });
  const rows = [true, false, true, false].map((failed) => ({ ts: NOW, tool: "old", failed }));
  mkdirSync(host.dataDir("tools"), { recursive: true });
  const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  writeFileSync(join(host.dataDir("tools"), "tools.jsonl"), text);
  return host;
}

describe("rows from before a change", () => {
  it("are read by a field's former name", async () => {
    const host = hostWithOldRows(ledgerWith({ formerNames: { errored: ["failed"] } }));
    expect(await totalIn(host)).toMatchObject({ calls: 4, failures: 50 });
  });

  it("give no figure, rather than 0, for a field that they lack", async () => {
    const total = await totalIn(hostWithOldRows(ledgerWith()));
    expect(total).toMatchObject({ calls: 4, failures: null, median: null, mean: null });
  });

  it("stay out of a new field's medians and ratios, while a stored 0 counts", async () => {
    const host = hostWithOldRows(ledgerWith());
    for (const duration_ms of [0, 10, 50]) await host.emit("post_tool_call", { duration_ms });
    expect(await totalIn(host)).toMatchObject({ calls: 7, median: 10, doubled: 20, mean: 20 });
  });
});

describe("a row with an id", () => {
  it("counts once, across a restart too, and another attempt counts again", async () => {
    const plugin = ledgerWith();
    const host = hostFor(plugin);
    const call = { tool_call_id: "a", duration_ms: 1 };
    for (const event of [call, call, { ...call, duration_ms: 2 }]) {
      await host.emit("post_tool_call", event);
    }
    expect(storedRows(host, plugin)).toHaveLength(2);
    await host.restart();
    await host.emit("post_tool_call", call);
    expect((await totalIn(host)).calls).toBe(2);
    expect(await host.command("/tools recent")).toContain("newest 2 of 2");
  });

  it("is stored without the key, and always counts, if the host gave no id", async () => {
    const plugin = ledgerWith();
    const host = hostFor(plugin);
    for (const _ of [1, 2]) await host.emit("post_tool_call", { duration_ms: 1 });
    expect(Object.keys(storedRows(host, plugin)[0])).toEqual(["ts", "tool", "errored", "ms"]);
    expect((await totalIn(host)).calls).toBe(2);
  });
});
