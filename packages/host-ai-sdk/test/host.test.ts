import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createHost, declaration } from "@hermes/host-ai-sdk";
import { definePlugin } from "@hermes/plugin-sdk";
import { HOOKS } from "@hermes/plugin-sdk/host";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import * as z from "zod";
import { callTool, waitFor } from "../../../tests/mocks/index.ts";
import { startWorld } from "./support.ts";

let world;
let host;
let events;

const recorder = definePlugin({
  name: "recorder",
  description: "Records every event",
  hooks: Object.fromEntries(
    [...declaration.hooks, "post_approval_response"].map((hook) => [
      hook,
      {
        reads: Object.keys(HOOKS[hook].fields),
        handle: (event, { origin }) => void events.push({ hook, origin, ...event }),
      },
    ]),
  ),
});

function start(parts = {}, options = {}) {
  const subject = definePlugin({ name: "subject", description: "Under test", ...parts });
  host = createHost({ plugins: [recorder, subject], home: world.home, log: () => {}, ...options });
  return { model: host.model(world.model), stopWhen: stepCountIs(4), onError: () => {} };
}

async function seen(hook) {
  await host.embedded.dispatcher.idle();
  return events.filter((event) => event.hook === hook);
}

const echo = (execute = ({ text }) => text) =>
  tool({ inputSchema: z.object({ text: z.string() }), execute });

beforeEach(async () => {
  world = await startWorld();
  events = [];
});
afterEach(async () => {
  await host?.close();
  await world.dispose();
});

describe("model calls", () => {
  it("leaves cached tokens out of input_tokens", async () => {
    const usage = { promptTokens: 100, cachedTokens: 60, completionTokens: 9, reasoningTokens: 4 };
    world.mock.when("hi", { text: "Hello.", usage });
    await generateText({ ...start(), prompt: "hi" });
    expect(await seen("post_api_request")).toMatchObject([
      {
        provider: "local",
        finish_reason: "stop",
        usage: { input_tokens: 40, cache_read_tokens: 60, reasoning_tokens: 4, total_tokens: 109 },
      },
    ]);
    expect(await seen("on_stream_start")).toEqual([]);
  });

  it.each([streamText, generateText])("keeps retries in one turn (%#)", async (call) => {
    const limited = { error: { status: 429, headers: { "retry-after": "0" } } };
    world.mock.on("turn", () => (world.mock.requests.length < 3 ? limited : "At last."));
    expect(await (await call({ ...start(), prompt: "hi" })).text).toBe("At last.");
    expect(await seen("pre_llm_call")).toHaveLength(1);
    expect(await seen("api_request_error")).toMatchObject(
      [0, 1].map((retry_count) => ({ retry_count, reason: "rate_limit", retryable: true })),
    );
    expect(await seen("on_session_end")).toMatchObject([{ completed: true }]);
  });

  it("reports a cut connection once", async () => {
    world.mock.when("hi", { text: "Half an", disconnect: true, chunkDelayMs: 20 });
    await streamText({ ...start(), prompt: "hi" }).consumeStream({ onError: () => {} });
    expect(await seen("api_request_error")).toHaveLength(1);
    expect(await seen("on_stream_end")).toMatchObject([{ finished: false }]);
    expect(await seen("on_session_end")).toMatchObject([{ failed: true }]);
  });

  it("counts a time-out as an error, not a stop", async () => {
    world.mock.when("hi", { hang: true });
    const timer = new AbortController();
    const result = generateText({ ...start(), prompt: "hi", abortSignal: timer.signal });
    await world.mock.waitForRequest("hi");
    timer.abort(new DOMException("Too slow", "TimeoutError"));
    await expect(result).rejects.toThrow();
    expect(await seen("api_request_error")).toMatchObject([{ reason: "timeout" }]);
    expect(await seen("agent_loop_stopped")).toEqual([]);
  });

  it("streams at once when no plugin may replace the reply", async () => {
    world.mock.when("hi", { text: "Early words", hang: true });
    const stopper = new AbortController();
    const { textStream } = streamText({ ...start(), prompt: "hi", abortSignal: stopper.signal });
    expect((await textStream[Symbol.asyncIterator]().next()).value).toBe("Early");
    stopper.abort();
    expect(await seen("agent_loop_stopped")).toHaveLength(1);
  });

  it("replaces the reply of generateText, but not the words before a tool call", async () => {
    world.mock.when("hi", { ...callTool("echo", { text: "x" }), text: "Looking." }, "Done.");
    const transform_llm_output = {
      reads: ["response_text"],
      decide: (e) => `[${e.response_text}]`,
    };
    const call = start({ decisions: { transform_llm_output } });
    const result = await generateText({
      ...call,
      tools: host.tools({ echo: echo() }),
      prompt: "hi",
    });
    expect(result.steps.map(({ text }) => text)).toEqual(["Looking.", "[Done.]"]);
  });

  it("keeps simultaneous turns and sessions apart", async () => {
    world.mock.on("turn", ({ userText, toolResults }) =>
      toolResults.length ? userText : callTool("echo", { text: userText }),
    );
    const call = start();
    const other = host.session({ platform: "web", chat_id: "7" });
    const tools = { echo: echo() };
    await Promise.all([
      streamText({ ...call, tools: host.tools(tools), prompt: "a" }).text,
      streamText({ ...call, tools: host.tools(tools), prompt: "b" }).text,
      streamText({
        ...call,
        model: other.model(world.model),
        tools: other.tools(tools),
        prompt: "c",
      }).text,
    ]);
    const begun = new Map((await seen("pre_llm_call")).map((e) => [e.turn_id, e.user_message]));
    const ran = (await seen("post_tool_call")).map(
      (e) => `${begun.get(e.turn_id)} ${e.args.text} ${e.origin.platform}`,
    );
    expect(ran.sort()).toEqual(["a a ai-sdk", "b b ai-sdk", "c c web"]);
    expect(await seen("on_session_start")).toHaveLength(2);
  });

  it("names the fix for a model given by name", () => {
    start();
    expect(() => host.model("vendor/name")).toThrow(/pass a model object/);
  });

  it("reports a plugin's own call as auxiliary, and as no turn", async () => {
    const run = (input, ctx) => ctx.model.text({ instructions: "Be brief.", input });
    start({ needs: ["model"], commands: { ask: { description: "Ask", run } } });
    expect(await host.command("/ask hi")).toBe("Mock reply.");
    world.mock.when("hi", { error: { status: 500, message: "Down" } });
    expect(await host.command("/ask hi")).toBe("subject: the model call failed: Down");
    expect(await seen("post_auxiliary_call")).toMatchObject([
      { aux_task: "subject", usage: { request_count: 1 } },
      { error: "Down" },
    ]);
    expect(await seen("pre_llm_call")).toEqual([]);
    expect(await host.command("/absent")).toBeUndefined();
  });
});

describe("tools", () => {
  beforeEach(() => world.mock.when("hi", callTool("echo", { text: "x" }), "Done."));

  it("passes on a generator's preliminary results and reports the last", async () => {
    const steps = echo(async function* () {
      yield "working";
      yield "ready";
    });
    const result = streamText({ ...start(), tools: host.tools({ echo: steps }), prompt: "hi" });
    const outputs = [];
    for await (const part of result.fullStream) if (part.preliminary) outputs.push(part.output);
    expect(outputs).toEqual(["working", "ready"]);
    expect(await seen("post_tool_call")).toMatchObject([{ status: "ok", result: "ready" }]);
  });

  it("reports a tool that throws, and the turn goes on", async () => {
    const broken = echo(() => Promise.reject(new RangeError("Too far")));
    const result = await generateText({
      ...start(),
      tools: host.tools({ echo: broken }),
      prompt: "hi",
    });
    expect(result.text).toBe("Done.");
    expect(await seen("post_tool_call")).toMatchObject([
      { status: "error", error_type: "RangeError", error_message: "Too far" },
    ]);
  });

  it("sees a stop while a tool runs", async () => {
    const stopper = new AbortController();
    const slow = echo(() => {
      stopper.abort();
      throw stopper.signal.reason;
    });
    const call = { ...start(), abortSignal: stopper.signal, prompt: "hi" };
    await generateText({ ...call, tools: host.tools({ echo: slow }) }).catch(() => {});
    await waitFor(async () => (await seen("post_tool_call")).length, "the tool's end");
    expect(await seen("post_tool_call")).toMatchObject([{ status: "cancelled" }]);
    expect(await seen("agent_loop_stopped")).toHaveLength(1);
    expect(await seen("pre_llm_call")).toHaveLength(1);
  });

  it.each([
    [undefined, "blocked"],
    ["deny", "blocked"],
    ["once", "ok"],
  ])("treats a request for approval answered %s as %s", async (choice, status) => {
    const pre_tool_call = { reads: [], decide: () => ({ action: "approve", message: "Sure?" }) };
    const call = start(
      { decisions: { pre_tool_call } },
      { approve: choice && (async () => choice) },
    );
    await generateText({ ...call, tools: host.tools({ echo: echo() }), prompt: "hi" });
    expect(await seen("post_tool_call")).toMatchObject([{ status }]);
    expect(await seen("post_approval_response")).toMatchObject(choice ? [{ choice }] : []);
  });
});

describe("skills", () => {
  const content = "---\nname: tea\ndescription: >\n  Brew\n  tea.\n---\nSteep it.\n";
  const shipped = { skills: { guide: { description: "A guide.", content } }, prompt: "Be kind." };

  beforeEach(() => {
    const folder = join(world.home, "skills", "kitchen", "tea");
    mkdirSync(join(folder, "references"), { recursive: true });
    writeFileSync(join(folder, "SKILL.md"), content);
    writeFileSync(join(folder, "references", "kinds.md"), "Green.");
    writeFileSync(join(world.home, "private.txt"), "Not for the model.");
    symlinkSync(join(world.home, "private.txt"), join(folder, "link.md"));
  });

  it("lists skills only for a model that has skill_view, and answers in Hermes' shape", async () => {
    const call = { ...start(shipped), system: "Be brief." };
    await generateText({ ...call, prompt: "plain" });
    expect(world.mock.requests[0].system).toBe("Be brief.\n\nBe kind.");
    world.mock.when("hi", callTool("skill_view", { name: "tea" }), "Done.");
    await generateText({ ...call, tools: host.tools(), prompt: "hi" });
    const request = world.mock.requests.at(-1);
    expect(request.system).toContain("- tea: Brew tea.\n- subject:guide: A guide.");
    expect(JSON.parse(request.toolResults[0].text)).toEqual({
      success: true,
      name: "tea",
      description: "Brew tea.",
      content,
      path: join("kitchen", "tea", "SKILL.md"),
      skill_dir: join(world.home, "skills", "kitchen", "tea"),
      linked_files: { references: ["references/kinds.md"] },
    });
  });

  it("reads a linked file, and nothing outside the skill's folder", async () => {
    start(shipped);
    const view = (name, file_path) => host.embedded.viewSkill({ name, file_path });
    expect(await view("tea", "references/kinds.md")).toMatchObject({ content: "Green." });
    const outside = join(world.home, "private.txt");
    for (const file of ["../../../private.txt", outside, "link.md", "absent.md"]) {
      expect(await view("tea", file)).toMatchObject({ success: false });
    }
    expect(await view("subject:guide", outside)).toMatchObject({ success: false });
    expect(await view("subject:guide")).toMatchObject({ success: true, content, skill_dir: null });
    expect(await view("absent")).toMatchObject({ error: expect.stringContaining("no skill") });
  });
});

it("refuses settings for a plugin that is not in the list", () => {
  expect(() => start({}, { settings: { subjekt: {} } })).toThrow(/"subjekt".*recorder, subject/);
});
