// A stand-in plays OpenClaw's events, so that its traps are checked where OpenClaw is not installed.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import probe from "@hermes/plugin-sdk/conformance";
import * as z from "@hermes/plugin-sdk/zod";
import { expect, it, onTestFinished } from "vitest";
import actor from "../../../docs/examples/actor/src/index.ts";
import { createPlugin } from "../src/index.ts";

const run = {
  runId: "r",
  sessionKey: "agent:main:main",
  sessionId: "s",
  channel: "telegram",
  chatId: "1",
  senderId: "1",
};

function register(home: string, options = {}) {
  const got = { hooks: {}, tools: {}, errors: [] };
  const keep = (name: string) => (value: object) => Object.assign(got, { [name]: value });
  createPlugin({ plugins: [probe], home, ...options }).register({
    rootDir: home,
    config: { models: { providers: { p: { baseUrl: "http://127.0.0.1:1/v1" } } } },
    logger: { error: (message) => got.errors.push(message) },
    on: (name, handler) => Object.assign(got.hooks, { [name]: handler }),
    agent: { events: { registerAgentEventSubscription: keep("events") } },
    registerService: keep("service"),
    registerCommand: keep("command"),
    registerTool: (factory, { name }) => Object.assign(got.tools, { [name]: factory }),
    registerAgentToolResultMiddleware: keep("middleware"),
  });
  return got;
}

function scratch(): string {
  const home = mkdtempSync(join(tmpdir(), "host-openclaw-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

/** As in OpenClaw, the agent's hooks go to a second registration. A model call is under way. */
async function start(options = {}) {
  const home = scratch();
  const [full, discovery] = [register(home, options), register(home, options)];
  await full.service.start();
  const fire = (name: string, event: object) => discovery.hooks[name](event, run);
  await fire("before_prompt_build", { prompt: "hi", messages: [] });
  fire("model_call_started", { ...run, provider: "p", model: "m" });
  return {
    full,
    fire,
    lifecycle: (data: object) => full.events.handle({ runId: "r", stream: "lifecycle", data }),
    store: (fields: object) =>
      fire("before_message_write", { message: { role: "assistant", provider: "p", ...fields } }),
    async seen(hook: string) {
      await full.service.stop();
      const lines = readFileSync(join(home, "plugin-data", probe.name, "journal.jsonl"), "utf8");
      return lines
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.hook === hook)
        .map(({ event, origin }) => ({ ...event, origin }));
    },
  };
}

it("starts nothing when it is registered, and keeps commands for authorised senders", async () => {
  const home = scratch();
  const { command } = register(home);
  expect(command.requireAuth).toBe(true);
  expect((await command.handler({})).text).toContain("not running");
  expect(existsSync(join(home, "plugin-data"))).toBe(false);
});

it.each([
  ["/stop", "stop_command"],
  ["/new", "new_command"],
  ["never mind", "session_interrupt"],
])("takes an abort after %s for a stop and no error", async (content, invalidation_reason) => {
  const claw = await start();
  claw.fire("message_received", { content });
  claw.fire("model_call_ended", { runId: "r", outcome: "error", failureKind: "aborted" });
  claw.store({ stopReason: "error" });
  claw.lifecycle({ phase: "error", aborted: true });
  claw.lifecycle({ phase: "end", aborted: true });
  expect(await claw.seen("agent_loop_stopped")).toMatchObject([{ invalidation_reason }]);
  expect(await claw.seen("api_request_error")).toEqual([]);
});

it("takes a time-out for an error and no stop", async () => {
  const claw = await start();
  claw.store({ stopReason: "aborted" });
  claw.lifecycle({ phase: "end", aborted: true, stopReason: "timeout" });
  expect(await claw.seen("api_request_error")).toMatchObject([{ reason: "timeout" }]);
  expect(await claw.seen("agent_loop_stopped")).toEqual([]);
});

it("gives no status for a failure whose message was never stored", async () => {
  const claw = await start();
  claw.fire("model_call_ended", { runId: "r", outcome: "error" });
  claw.lifecycle({ phase: "error", errorObservation: { failoverReason: "billing" } });
  const [error] = await claw.seen("api_request_error");
  expect([error.reason, error.status_code]).toEqual(["billing", undefined]);
  expect(await claw.seen("on_session_end")).toMatchObject([{ failed: true }]);
});

it("keeps a retried run as one turn", async () => {
  const claw = await start();
  claw.store({ stopReason: "error", errorCode: "429" });
  await claw.fire("before_prompt_build", { prompt: "hi", messages: [] });
  claw.fire("model_call_started", { ...run, provider: "p", model: "other" });
  claw.store({ stopReason: "stop", content: "ok" });
  claw.lifecycle({ phase: "end" });
  expect(await claw.seen("pre_llm_call")).toHaveLength(1);
  expect(await claw.seen("post_api_request")).toMatchObject([
    { model: "other", api_call_count: 1 },
  ]);
  expect(await claw.seen("post_llm_call")).toMatchObject([{ assistant_response: "ok" }]);
});

it("invents neither an approval's answer nor the duration of the call that waited", async () => {
  const claw = await start();
  const call = { toolName: "exec", toolCallId: "c", params: { command: "ls" } };
  await claw.fire("before_tool_call", call);
  claw.lifecycle({ phase: "waiting-approval", toolCallId: "c" });
  claw.lifecycle({ phase: "approval-resolved", toolCallId: "c" });
  await claw.fire("after_tool_call", { ...call, result: {}, durationMs: 9000 });
  const [answer] = await claw.seen("post_approval_response");
  const [tool] = await claw.seen("post_tool_call");
  expect([answer.command, answer.choice]).toEqual(["ls", undefined]);
  expect([tool.status, tool.duration_ms]).toEqual(["ok", undefined]);
});

it("announces each command once, and ours in the chat of the sender's turn", async () => {
  const claw = await start();
  for (const content of ["/status", "/tmp/notes is full", "/conformance x"])
    claw.fire("message_received", { content });
  await claw.full.command.handler({ ...run, chatId: undefined, to: "slash:1", args: "x" });
  expect(await claw.seen("pre_command")).toMatchObject([
    { command: "status" },
    { command: "conformance", origin: { chat_id: "1" } },
  ]);
});

it("passes on a call's address and cost", async () => {
  const claw = await start();
  claw.store({ stopReason: "length", usage: { input: 1, output: 9, cost: { total: 0.25 } } });
  expect(await claw.seen("post_api_request")).toMatchObject([
    { finish_reason: "length", cost_usd: 0.25, base_url: "http://127.0.0.1:1/v1" },
  ]);
});

it("offers an owner's tool to an owner alone, and none to a webhook", async () => {
  const mine = {
    description: "Mine",
    input: z.object({}),
    ownerOnly: true,
    run: (_, { origin }) => origin.user_id,
  };
  const plugin = definePlugin({ name: "subject", description: "Under test", tools: { mine } });
  const { full } = await start({ plugins: [actor, plugin], owners: [1] });
  const turn = { sessionKey: run.sessionKey, messageChannel: "telegram", requesterSenderId: "1" };
  expect(await full.tools.mine(turn).execute("c", {})).toMatchObject({ content: [{ text: "1" }] });
  expect(full.tools.mine({ ...turn, requesterSenderId: "2" })).toBeNull();
  expect(full.tools.add_up({ sessionKey: "agent:main:hook:mail" })).toBeNull();
  await full.service.stop();
});

it("redacts a result, and ends the run when the next call is blocked", async () => {
  const claw = await start({ plugins: [actor, probe], settings: { actor: { most_calls: 1 } } });
  const call = { toolName: "read", toolCallId: "c", params: {} };
  claw.store({ stopReason: "toolUse" });
  await claw.fire("before_tool_call", call);
  const result = { content: [{ type: "text", text: "vault-1" }] };
  expect(await claw.full.middleware({ ...call, result }, run)).toEqual({
    result: { content: [{ type: "text", text: "[hidden]" }], terminate: true },
  });
  expect(claw.fire("before_agent_run", {})).toMatchObject({ outcome: "block" });
  await claw.full.service.stop();
});

it.each([
  '{ "contracts": { "tools": ["skill_view"] } }',
  "{ contracts: { tools: ['skill_view',] } } // typed by hand",
])("names what %s lacks, and runs no tool that a gate could not check", async (manifest) => {
  const home = scratch();
  writeFileSync(join(home, "openclaw.plugin.json"), manifest);
  const { service, hooks, errors } = register(home, { plugins: [actor] });
  await service.start();
  expect(errors).toEqual([expect.stringMatching(/"add_up" to contracts.tools and "openclaw" to/)]);
  expect(await hooks.before_tool_call({ toolName: "read", params: {} }, run)).toMatchObject({
    block: true,
  });
  await service.stop();
});
