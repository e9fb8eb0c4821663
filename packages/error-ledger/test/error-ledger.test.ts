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
