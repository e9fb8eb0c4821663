// Orders of events that are hard to provoke in a real Pi, played by a stand-in.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import probe from "@hermes/plugin-sdk/conformance";
import * as z from "@hermes/plugin-sdk/zod";
import { expect, it, onTestFinished } from "vitest";
import { createExtension } from "../src/index.ts";

async function start({ plugins = [], owners = undefined, hasUI = true, confirmed = true } = {}) {
  const home = mkdtempSync(join(tmpdir(), "host-pi-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const [handlers, tools] = [{}, {}];
  const ctx = {
    hasUI,
    isIdle: () => false,
    model: { id: "m", provider: "p", api: "a", baseUrl: "http://me:key@127.0.0.1:1/v1?key=1" },
    sessionManager: { getSessionId: () => "s" },
    ui: { notify() {}, confirm: async () => confirmed },
  };
  createExtension({ plugins: [probe, ...plugins], home, owners, log() {} })({
    on: (name, handler) => Object.assign(handlers, { [name]: handler }),
    registerCommand() {},
    registerTool: (tool) => Object.assign(tools, { [tool.name]: tool }),
    getCommands: () => [],
  });
  const fire = (name: string, event = {}) => handlers[name](event, ctx);
  await fire("session_start");
  return {
    fire,
    tools,
    ask: (content = "hi") => fire("context", { messages: [{ role: "user", content }] }),
    answer: (fields = {}) =>
      fire("message_end", {
        message: { role: "assistant", content: "ok", stopReason: "stop", ...fields },
      }),
    async seen(hook: string) {
      await fire("session_shutdown");
      const lines = readFileSync(join(home, "plugin-data", probe.name, "journal.jsonl"), "utf8");
      return lines
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.hook === hook)
        .map(({ event }) => event);
    },
  };
}

it("refuses wrong options when the extension loads", () => {
  expect(() => createExtension({ plugins: [probe], settings: { typo: {} } })).toThrow(/"typo"/);
});

it("counts each failed attempt of one turn, whoever retried it", async () => {
  const pi = await start();
  await pi.ask();
  await pi.fire("after_provider_response", { status: 429 });
  await pi.fire("after_provider_response", { status: 503 });
  await pi.answer({ stopReason: "error", errorMessage: "busy" });
  await pi.ask();
  await pi.answer();
  await pi.fire("agent_settled", { aborted: false });
  expect(await pi.seen("api_request_error")).toMatchObject([
    { status_code: 429, reason: "rate_limit", retry_count: 0 },
    { status_code: 503, reason: "overloaded", retry_count: 1 },
  ]);
  expect(await pi.seen("on_session_end")).toMatchObject([{ completed: true }]);
});

it("leaves out the zeros that stand for unreported usage", async () => {
  const pi = await start();
  await pi.ask();
  await pi.answer({ usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } });
  const [event] = await pi.seen("post_api_request");
  expect(event.usage?.input_tokens).toBeUndefined();
});

it("gives a queued message its own turn, and reports the skill that it invokes", async () => {
  const pi = await start();
  await pi.ask();
  await pi.answer();
  await pi.ask('<skill name="minutes" location="/x">\n</skill>');
  const [, { turn_id }] = await pi.seen("pre_llm_call");
  expect(await pi.seen("post_tool_call")).toMatchObject([
    { turn_id, tool_name: "skill_view", args: { name: "minutes" } },
  ]);
});

it("reports Pi's cost of a call, and none for a model without rates", async () => {
  const pi = await start();
  for (const total of [0.25, 0]) {
    await pi.ask();
    await pi.answer({ usage: { input: 5, output: 5, cost: { total } } });
  }
  const calls = await pi.seen("post_api_request");
  expect(calls.map(({ cost_usd }) => cost_usd)).toEqual([0.25, undefined]);
  expect(calls[0].base_url).toBe("http://127.0.0.1:1/v1");
});

it("takes whoever sits at the terminal for an owner, whatever the owners option says", async () => {
  const mine = { description: "Mine", input: z.object({}), ownerOnly: true, run: () => "done" };
  const plugin = definePlugin({ name: "subject", description: "Under test", tools: { mine } });
  const pi = await start({ plugins: [plugin], owners: ["alice"] });
  expect(await pi.tools.mine.execute("1", {})).toMatchObject({ content: [{ text: "done" }] });
  await expect(pi.tools.mine.execute("2", {}, AbortSignal.abort())).rejects.toThrow(/stopped/);
  await pi.fire("session_shutdown");
});

it("tells a stop by /new from any other", async () => {
  const pi = await start();
  await pi.ask();
  await pi.fire("session_before_switch", { reason: "new" });
  await pi.fire("agent_settled", { aborted: true });
  expect(await pi.seen("agent_loop_stopped")).toMatchObject([
    { invalidation_reason: "new_command" },
  ]);
});

it.each([
  [{ confirmed: true }, undefined, ["once"]],
  [{ confirmed: false }, true, ["deny"]],
  [{ hasUI: false }, true, []],
])("asks for the approval that a plugin wants: %o", async (options, block, choices) => {
  const asker = definePlugin({
    name: "asker",
    description: "Asks",
    decisions: {
      pre_tool_call: {
        reads: [],
        deadlineMs: 20_000,
        decide: () => ({ action: "approve", message: "Sure?" }),
      },
    },
  });
  const pi = await start({ plugins: [asker], ...options });
  await pi.ask();
  const verdict = await pi.fire("tool_call", { toolName: "bash", toolCallId: "1", input: {} });
  expect(verdict?.block).toBe(block);
  expect(await pi.seen("post_approval_response")).toMatchObject(
    choices.map((choice) => ({ choice, surface: "cli" })),
  );
});
