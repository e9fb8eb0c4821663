import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin, isPluginError, type Plugin, PluginError } from "@hermes/plugin-sdk";
import { asPlugin, describePlugin, disclose } from "@hermes/plugin-sdk/host";
import { createFakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";

const CHAT = { platform: "telegram", chat_id: "7" };
const never = () => new Promise<never>(() => {});
const plugin = (name, parts) => definePlugin({ name, description: "A test plugin", ...parts });

function start(plugins: Plugin[], options: Partial<FakeHostOptions> = {}) {
  const host = createFakeHost({ plugins, ...options });
  onTestFinished(() => host.close());
  return host;
}

async function eventFor(hook, reads, payload) {
  let seen: unknown;
  const handle = (event) => {
    seen = event;
  };
  await start([plugin("reader", { hooks: { [hook]: { reads, handle } } })]).emit(hook, payload);
  return seen;
}

describe("payloads", () => {
  it("hands over the declared fields alone", async () => {
    const payload = {
      model: "m",
      provider: "p",
      error: { type: "T", message: "private" },
      novel: 1,
    };
    expect(await eventFor("api_request_error", ["model", "error.type"], payload)).toEqual({
      model: "m",
      error: { type: "T" },
    });
  });

  it("leaves out nulls and wrong types, and reads numeric ids as strings", async () => {
    const payload = {
      model: null,
      session_id: 12,
      retryable: "yes",
      api_duration: "slow",
      error: "x",
    };
    const reads = ["model", "session_id", "retryable", "api_duration", "error", "reason"];
    expect(await eventFor("api_request_error", reads, payload)).toEqual({ session_id: "12" });
  });

  it("gives a length in code points without the text", async () => {
    expect(await eventFor("on_stream_end", ["final_text_chars"], { final_text: "a😀é" })).toEqual({
      final_text_chars: 3,
    });
  });

  it("gives a command's name without its arguments", async () => {
    const event = { text: "/Stop@my_bot private words" };
    expect(await eventFor("pre_gateway_dispatch", ["event.command"], { event })).toEqual({
      event: { command: "stop" },
    });
  });

  it("reads the words of a message with pictures", async () => {
    const user_message = [
      { type: "text", text: "look" },
      { type: "image_url", image_url: {} },
    ];
    expect(await eventFor("pre_llm_call", ["user_message"], { user_message })).toEqual({
      user_message: "look",
    });
  });

  it("passes the first text of each stream attempt", async () => {
    const seen: string[] = [];
    const handle = ({ delta }) => void seen.push(delta);
    const host = start([
      plugin("first", {
        hooks: { on_stream_delta: { firstText: true, reads: ["delta"], handle } },
      }),
    ]);
    await host.emit("on_stream_delta", { turn_id: "t", delta: "hm", kind: "reasoning" });
    for (const delta of ["", "a", "b"]) await host.emit("on_stream_delta", { turn_id: "t", delta });
    await host.emit("on_stream_start", { turn_id: "t" });
    await host.emit("on_stream_delta", { turn_id: "t", delta: "again" });
    expect(seen).toEqual(["a", "again"]);
  });
});

describe("declarations", () => {
  it.each([
    ["Bad_Name", {}, /lower-case/],
    ["a", { hooks: { on_lunch: { reads: [], handle() {} } } }, /no hook "on_lunch"/],
    ["a", { hooks: { pre_command: { reads: ["colour"], handle() {} } } }, /no field "colour"/],
    ["a", { decisions: { pre_command: { reads: [], decide() {} } } }, /takes no verdict/],
    ["a", { commands: { stop_log: { description: "", run() {} } } }, /"stop_log"/],
    ["a", { needs: ["email"] }, /no service "email"/],
  ])("refuses %s %j", (name, parts, message) => {
    expect(() => plugin(name, parts)).toThrow(message);
  });

  it("refuses what is no plugin, or is for a newer contract", () => {
    expect(() => asPlugin({ name: "x" }, "left-pad")).toThrow(/left-pad is not a plugin/);
    expect(() => asPlugin({ ...plugin("a", {}), contract: 2 })).toThrow(/contract 2/);
  });

  it("names the setting that is wrong", () => {
    const strict = plugin("strict", { settings: z.object({ minutes: z.number().default(1) }) });
    expect(() => start([]).dispatcher.load(strict, { settings: { minutes: "x" } })).toThrow(
      /strict: .*minutes/,
    );
  });

  it("says at load what the host lacks, and again when it is used", async () => {
    const needy = plugin("needy", {
      needs: ["model"],
      hooks: { pre_command: { reads: [], handle() {} } },
      commands: {
        ask: { description: "", run: (_, ctx) => ctx.model.text({ instructions: "", input: "" }) },
      },
    });
    const host = start([], { hooks: [], services: { model: undefined } });
    expect(host.dispatcher.load(needy)).toEqual({ hooks: ["pre_command"], services: ["model"] });
    expect(await host.command("/ask")).toMatch(/^needy: .*does not offer the model service/);
  });

  it("offers only the declared services and secrets", async () => {
    const run = (_, ctx) => JSON.stringify([typeof ctx.send, typeof ctx.model, ctx.secrets]);
    const modest = plugin("modest", {
      needs: ["send"],
      secrets: { MINE: { description: "" } },
      commands: { show: { description: "", run } },
    });
    const host = start([modest], { secrets: { MINE: "1", OTHER: "2" } });
    expect(await host.command("/show")).toBe('["function","undefined",{"MINE":"1"}]');
  });

  it("marks private fields in the disclosure", () => {
    const nosy = plugin("nosy", {
      hooks: { pre_llm_call: { reads: ["model", "user_message"], handle() {} } },
    });
    expect(disclose(describePlugin(nosy))).toMatch(
      /pre_llm_call: model, user_message\*[\s\S]*Node process/,
    );
  });

  it("recognises an error from another copy of the SDK", () => {
    const foreign = Object.assign(new Error("x"), {
      code: "refused",
      [Symbol.for("hermes-plugins.error")]: true,
    });
    expect([isPluginError(foreign, "refused"), isPluginError(new Error("x"))]).toEqual([
      true,
      false,
    ]);
  });
});

describe("decisions", () => {
  const deciding = (name, hook, decide, more = {}) =>
    plugin(name, { decisions: { [hook]: { reads: [], decide, ...more } } });

  it("goes on without a plugin that throws, is late or answers nonsense", async () => {
    const host = start([
      deciding("throws", "pre_llm_call", () => Promise.reject(new Error("boom"))),
      deciding(
        "late",
        "pre_llm_call",
        (_, ctx) =>
          new Promise((done) =>
            ctx.signal.addEventListener("abort", () => done({ context: "late" })),
          ),
        { deadlineMs: 10 },
      ),
      deciding("nonsense", "pre_llm_call", () => 7),
      deciding("one", "pre_llm_call", () => ({ context: "1" })),
      deciding("two", "pre_llm_call", () => ({ context: "2" })),
    ]);
    expect(await host.decide("pre_llm_call", {})).toEqual({ context: "1\n\n2" });
    expect(host.problems.map(({ plugin }) => plugin)).toEqual(["throws", "late", "nonsense"]);
  });

  it("follows the events queued before it", async () => {
    let seen = 0;
    const counter = plugin("counter", {
      hooks: {
        pre_command: { reads: [], handle: () => new Promise(setImmediate).then(() => void seen++) },
      },
      decisions: { transform_llm_output: { reads: [], decide: () => `${seen}` } },
    });
    const host = start([counter]);
    for (let i = 0; i < 3; i++) host.dispatcher.emit("pre_command", {});
    expect(await host.decide("transform_llm_output", {})).toBe("3");
  });

  it("fails closed only for the calls that a gate matches", async () => {
    const gated = plugin("gated", {
      settings: z.object({ rules: z.array(z.any()) }),
      decisions: {
        pre_tool_call: {
          reads: [],
          gate: { setting: "rules", message: "held" },
          decide: () => Promise.reject(new Error("down")),
        },
      },
    });
    const host = start([gated], {
      settings: { gated: { rules: [{ tool: "terminal", pattern: "deploy" }] } },
    });
    const call = (tool_name, command) =>
      host.decide("pre_tool_call", { tool_name, args: { command } });
    expect(await call("terminal", "make DEPLOY")).toEqual({ action: "block", message: "held" });
    expect(await call("terminal", "ls")).toBeUndefined();
    expect(await call("read_file", "deploy")).toBeUndefined();
  });

  it("tells a plugin whether its verdict counted", async () => {
    const fates: boolean[] = [];
    const modify = (_, ctx) => {
      ctx.afterVerdict((counted) => void fates.push(counted));
      return { action: "modify", args: { a: 1 } };
    };
    const block = { tools: ["rm"], reads: [], decide: () => ({ action: "block", message: "no" }) };
    const host = start([
      deciding("modifies", "pre_tool_call", modify),
      plugin("blocks", { decisions: { pre_tool_call: block } }),
    ]);
    await host.decide("pre_tool_call", { tool_name: "ls" });
    await host.decide(
      "pre_tool_call",
      { tool_name: "ls" },
      { acknowledged: Promise.resolve(false) },
    );
    await host.decide("pre_tool_call", { tool_name: "rm" });
    expect(fates).toEqual([true, false, false]);
  });

  it("defers a send while the host is blocked on the verdict", async () => {
    const decide = async (_, ctx) => ({
      action: "skip",
      reason: JSON.stringify([await ctx.send({ to: CHAT, text: "hi" }), host.sent.length]),
    });
    const host = start([
      plugin("chatty", {
        needs: ["send"],
        decisions: { pre_gateway_dispatch: { reads: [], decide } },
      }),
    ]);
    const verdict = await host.decide("pre_gateway_dispatch", {}, { blocksSending: true });
    expect(JSON.parse(verdict.reason)).toEqual([{ message_ids: [], deferred: true }, 0]);
    expect(host.sent.map(({ text }) => text)).toEqual(["hi"]);
  });
});

describe("services", () => {
  const poster = (deliveries: unknown[]) =>
    plugin("poster", {
      needs: ["send"],
      commands: {
        post: {
          description: "",
          run: (text, ctx) => ctx.outbox.add({ to: CHAT, text, key: text }),
        },
      },
      delivered: (delivery) => void deliveries.push(delivery),
    });

  it("keeps outbox messages across a restart and delivers each once, in order", async () => {
    const deliveries = [];
    const host = start([poster(deliveries)]);
    const file = join(host.dataDir("poster"), "outbox.json");
    host.offline = true;
    for (const text of ["one", "two", "one"]) await host.command(`/post ${text}`);
    await host.restart();
    expect(readFileSync(file, "utf8")).toContain("two");
    host.offline = false;
    await host.advance(60);
    expect(host.sent.map(({ text }) => text)).toEqual(["one", "two"]);
    expect(deliveries).toMatchObject([
      { key: "one", message_ids: ["101"] },
      { key: "two", status: "sent" },
    ]);
    expect(existsSync(file)).toBe(false);
  });

  it("gives up on a message that the host refuses, and says so", async () => {
    const deliveries = [];
    const send = () => Promise.reject(new PluginError("refused", "the bot was blocked"));
    const host = start([poster(deliveries)], { services: { send } });
    await host.command("/post one");
    expect(deliveries).toMatchObject([{ status: "failed", reason: "the bot was blocked" }]);
  });

  it("tells other plugins what one of them sent", async () => {
    const seen = [];
    const watcher = plugin("watcher", {
      hooks: {
        gateway_platform_event: {
          reads: ["event_type", "payload"],
          handle: (event) => void seen.push(event),
        },
      },
    });
    await start([poster([]), watcher]).command("/post one");
    expect(seen).toEqual([
      {
        event_type: "message_sent",
        payload: { chat_id: "7", message_ids: ["101"], plugin: "poster" },
      },
    ]);
  });

  it("checks the model's JSON, and stops waiting at the time limit", async () => {
    const schema = z.object({ n: z.number() });
    const run = async (limit, ctx) =>
      `${(await ctx.model.json({ instructions: "", input: "", schema, timeoutSeconds: Number(limit) })).n}`;
    const host = start([
      plugin("asker", { needs: ["model"], commands: { ask: { description: "", run } } }),
    ]);
    host.answerWith('```json\n{"n": 4}\n```', { n: "four" }, "Sure!", never);
    expect(await host.command("/ask 30")).toBe("4");
    expect(await host.command("/ask 30")).toMatch(/wrong shape: n:/);
    expect(await host.command("/ask 30")).toMatch(/not JSON/);
    expect(await host.command("/ask 0.01")).toMatch(/did not answer within/);
    host.answerWith(`{"n": 4}${" ".repeat(4_000_000)}`);
    expect(await host.command("/ask 30")).toMatch(/over 4,000,000 characters/);
  });
});
