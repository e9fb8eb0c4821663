import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import actor from "../src/index.ts";

it("adds, hides, blocks and sends", async () => {
  const host = createFakeHost({
    plugins: [actor],
    owners: [{ platform: "telegram", user_id: "1" }],
    settings: { actor: { most_calls: 2 } },
  });
  onTestFinished(() => host.close());

  expect(await host.tool("add_up", { a: 2, b: 3 })).toBe("5");
  expect(await host.decide("transform_tool_result", { result: "vault-42" })).toBe("[hidden]");
  expect(await host.decide("llm_execution", { api_call_count: 2 })).toBeUndefined();
  expect(await host.decide("llm_execution", { api_call_count: 3 })).toMatchObject({
    action: "block",
  });

  await host.advance(24 * 3600);
  expect(host.sent.map(({ text }) => text)).toEqual(["Your digest: all is well."]);
  expect(host.problems).toEqual([]);
});
