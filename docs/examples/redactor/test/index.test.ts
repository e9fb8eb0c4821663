import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";

it("hides a key", async () => {
  const host = createFakeHost({ plugins: [plugin] });
  onTestFinished(() => host.close());

  const result = "KEY=sk-0123456789";
  expect(await host.decide("transform_tool_result", { result })).toBe("KEY=[key]");

  const lines = JSON.stringify({ output: "task-0123456789\nsk-0123456789" });
  expect(await host.decide("transform_tool_result", { result: lines })).toBe(
    JSON.stringify({ output: "task-0123456789\n[key]" }),
  );
});
