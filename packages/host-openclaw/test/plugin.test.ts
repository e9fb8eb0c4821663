// A stand-in plays OpenClaw's events, so that its traps are checked where OpenClaw is not installed.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import probe from "@hermes/plugin-sdk/conformance";
import { expect, it, onTestFinished } from "vitest";
import { createPlugin } from "../src/index.ts";

const run = {
  runId: "r",
  sessionKey: "agent:main:main",
  sessionId: "s",
  channel: "telegram",
  chatId: "1",
  senderId: "1",
};

function register(home: string) {
  const got = { hooks: {} };
  const keep = (name: string) => (value: object) => Object.assign(got, { [name]: value });
  createPlugin({ plugins: [probe], home }).register({
    logger: {},
    on: (name, handler) => Object.assign(got.hooks, { [name]: handler }),
    agent: { events: { registerAgentEventSubscription: keep("events") } },
    registerService: keep("service"),
    registerCommand: keep("command"),
    registerTool() {},
  });
  return got;
}

function scratch(): string {
  const home = mkdtempSync(join(tmpdir(), "host-openclaw-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

/** As in OpenClaw, the agent's hooks go to a second registration. A model call is under way. */
async function start() {
  const home = scratch();
  const [full, discovery] = [register(home), register(home)];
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
