import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";

it("blocks the listed tools, and counts calls across a restart", async () => {
  const settings = { [plugin.name]: { blocked_tools: ["terminal"] } };
  const host = createFakeHost({ plugins: [plugin], settings });
  onTestFinished(() => host.close());

  const verdict = await host.decide("pre_tool_call", { tool_name: "terminal" });
  expect(verdict).toMatchObject({ action: "block" });
  expect(await host.decide("pre_tool_call", { tool_name: "read_file" })).toBeUndefined();
  await host.emit("post_tool_call", { tool_name: "read_file", status: "ok" });
  await host.restart();

  const reply = await host.command("/my-plugin");
  expect(reply).toBe("Tool calls: 1. Blocked tools: `terminal`.");
  expect(host.problems).toEqual([]);
});
