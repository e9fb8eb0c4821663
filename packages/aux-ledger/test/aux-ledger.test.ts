import { expect, it } from "vitest";
import { hostFor, storedRows, tableIn } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

it("dates a call without ended_at by the clock, and tells empty usage from none", async () => {
  const host = hostFor(plugin);
  await host.emit("post_auxiliary_call", { usage: {} });
  await host.emit("post_auxiliary_call", { usage: null, ended_at: 0 });
  await host.emit("post_auxiliary_call", {
    usage: { input_tokens: 2.9, output_tokens: "7", cache_write_tokens: -1 },
  });
  expect(storedRows(host, plugin).map((row) => [row.ts, row.has_usage])).toEqual([
    [host.now, true],
    [host.now, false],
    [host.now, true],
  ]);
  const reply = await host.command("/aux");
  expect(tableIn(reply).slice(1)).toEqual([
    ["unknown", "3", "0", "2", "0", "0.0s"],
    ["total", "3", "0", "2", "0", "0.0s"],
  ]);
  expect(reply).toContain("1 call came without token counts");
});

it("counts a second delivery once, and a retry again", async () => {
  const host = hostFor(plugin);
  const attempt = { api_request_id: "r", retry_count: 0, ended_at: host.now - 9 };
  const retries = [{ retry_count: 1 }, { ended_at: host.now - 1 }];
  for (const change of [{}, {}, ...retries, ...retries]) {
    await host.emit("post_auxiliary_call", { ...attempt, ...change });
  }
  expect(JSON.parse(await host.command("/aux", { format: "json" })).row_count).toBe(3);
});
