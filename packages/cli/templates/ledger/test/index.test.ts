import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import ledger from "../src/index.ts";

it("sums up the calls of each tool", async () => {
  const host = createFakeHost({ plugins: [ledger] });
  onTestFinished(() => host.close());

  await host.emit("post_tool_call", { tool_name: "terminal", status: "ok", duration_ms: 1000 });
  await host.emit("post_tool_call", { tool_name: "terminal", status: "error", duration_ms: 2000 });
  await host.advance(300);

  const report = await host.command("/my-log");
  expect(report).toMatch(/terminal +2 +1 +1\.5 +5m ago/);
  expect(host.problems).toEqual([]);
});
