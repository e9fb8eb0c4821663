import { expect, it } from "vitest";
import { hostFor, storedRows } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

const prompt = { surface: "gateway", pattern_key: "recursive delete", session_key: "k" };

it("keeps the waits of prompts that overlap", async () => {
  const host = hostFor(plugin);
  const [first, second, other] = [
    { tool_call_id: "1" },
    { tool_call_id: "2" },
    { session_key: "j" },
  ];
  const steps = [
    ["pre_approval_request", { surface: "smart" }, 0],
    ["pre_approval_request", first, 1],
    ["pre_approval_request", second, 2],
    ["pre_approval_request", other, 3],
    ["post_approval_response", first, 11],
    // Answered from another thread, which does not know the tool call.
    ["post_approval_response", {}, 22],
    ["post_approval_response", other, 33],
    ["post_approval_response", other, 44],
  ];
  for (const [hook, change, monotonic] of steps)
    await host.emit(hook, { ...prompt, ...change, choice: "once" }, { monotonic });
  expect(storedRows(host, plugin).map((row) => row.wait_s)).toEqual([10, 20, 30, null]);
});

it.each([
  ["transport_closed", "unanswered"],
  ["smart_deny", "denied"],
  ["Once", "other"],
])("counts %s as %s", async (choice, outcome) => {
  const host = hostFor(plugin);
  await host.emit("post_approval_response", { ...prompt, choice });
  expect(storedRows(host, plugin)[0].outcome).toBe(outcome);
});

it("counts an answer that is delivered twice once, and an override again", async () => {
  const host = hostFor(plugin);
  for (const choice of ["smart_deny", "smart_deny", "once"]) {
    await host.emit("post_approval_response", { ...prompt, tool_call_id: "1", choice });
  }
  expect(storedRows(host, plugin).map((row) => row.choice)).toEqual(["smart_deny", "once"]);
});
