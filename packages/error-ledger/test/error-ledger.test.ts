import { expect, it } from "vitest";
import { hostFor, storedRows, tableIn } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

it.each([
  [" 429 ", 429],
  [503.9, 503],
  ["4e2", null],
  ["", null],
  [99, null],
  [600, null],
  [true, null],
])("stores the status %j as %j", async (status_code, status) => {
  const host = hostFor(plugin);
  await host.emit("api_request_error", { status_code });
  expect(storedRows(host, plugin)[0].status).toBe(status);
});

it("dates an error without ended_at by the clock, and keeps no message", async () => {
  const host = hostFor(plugin);
  await host.emit("api_request_error", {
    error: { type: "Boom", message: "MARKER" },
    retryable: "yes",
  });
  expect(storedRows(host, plugin)).toMatchObject([
    { ts: host.now, error_type: "Boom", retryable: null },
  ]);
  expect(JSON.stringify(storedRows(host, plugin))).not.toContain("MARKER");
  expect(tableIn(await host.command("/errors"))[1]).toEqual([
    "unknown",
    "1",
    "0",
    "unknown (1)",
    "-",
  ]);
});

it("counts a second delivery once, and a retry again", async () => {
  const host = hostFor(plugin);
  const attempt = { api_request_id: "r", retry_count: 0, ended_at: host.now - 9 };
  const retries = [{ retry_count: 1 }, { ended_at: host.now - 1 }];
  for (const change of [{}, {}, ...retries, ...retries]) {
    await host.emit("api_request_error", { ...attempt, ...change });
  }
  expect(JSON.parse(await host.command("/errors", { format: "json" })).row_count).toBe(3);
});
