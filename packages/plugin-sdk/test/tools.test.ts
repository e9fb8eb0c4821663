import { definePlugin } from "@hermes/plugin-sdk";
import { describePlugin, disclose } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import * as z from "zod";

const none = z.object({});
const reasons: string[] = [];
const seen: unknown[] = [];
const wait = (_, { signal }) =>
  new Promise(() => signal.addEventListener("abort", () => reasons.push(signal.reason.message)));

const actor = definePlugin({
  name: "actor",
  description: "Acts",
  tools: {
    add_up: {
      description: "Adds two numbers",
      input: z.object({ a: z.number(), b: z.number().default(1) }),
      run: ({ a, b }, ctx) => ({ sum: a + b, user: ctx.origin.user_id }),
    },
    echo: {
      description: "Echoes",
      input: z.object({ text: z.string() }),
      webhooks: true,
      run: ({ text }) => text,
    },
    wipe: { description: "Wipes", input: none, ownerOnly: true, run: () => undefined },
    crash: {
      description: "Throws",
      input: none,
      run: () => Promise.reject(new Error("x".repeat(9000))),
    },
    late: { description: "Late", input: none, deadlineMs: 20, run: wait },
    slow: { description: "Slow", input: none, run: wait },
  },
  hooks: { on_session_start: { reads: ["model"], handle: ({ model }) => void seen.push(model) } },
});

const deciding = (name, hook, decision, settings?) =>
  definePlugin({ name, description: name, settings, decisions: { [hook]: decision } });
const redactor = (name, decide, rest = {}) =>
  deciding(name, "transform_tool_result", { reads: ["result"], decide, ...rest });
const boom = () => Promise.reject(new Error("boom"));
const as = (user_id, platform = "telegram") => ({ origin: { platform, user_id } });

function open(plugins = [actor], settings = {}) {
  const host = createFakeHost({ plugins, owners: [1], settings });
  onTestFinished(() => host.close());
  return host;
}

it("checks the arguments, and tells the tool who calls", async () => {
  const host = open();
  expect(await host.tool("add_up", { a: 2 }, as("7"))).toBe('{"sum":3,"user":"7"}');
  expect(JSON.parse(await host.tool("add_up", { a: "two" })).error).toMatch(
    /^Wrong arguments \(a: /,
  );
  expect(await host.tool("subtract")).toBe('{"error":"There is no tool subtract."}');
  expect(host.problems).toEqual([]);
});

it("turns a throw or a late answer into a short error", async () => {
  const host = open();
  expect(JSON.parse(await host.tool("crash")).error).toMatch(/^crash failed: x{400,499}…$/);
  expect(await host.tool("late")).toContain("no answer within 0.02 s");
  expect(reasons.at(-1)).toContain("no answer");
  expect(host.problems.map(({ where }) => where)).toEqual(["the tool crash", "the tool late"]);
  expect(host.problems[0]?.stack).toContain("tools.test.ts");
});

it("holds nothing up while a tool runs, and aborts it when the turn stops", async () => {
  const host = open();
  const turn = new AbortController();
  const slow = host.tool("slow", {}, { signal: turn.signal });
  await host.emit("on_session_start", { model: "m" });
  expect([seen, await host.tool("echo", { text: "hi" })]).toEqual([["m"], "hi"]);
  turn.abort();
  expect(await slow).toBe('{"error":"The turn was stopped."}');
  expect([reasons.at(-1), host.problems]).toEqual(["The turn was stopped.", []]);
});

it("keeps tools from guests and webhooks as they declare", async () => {
  const host = open();
  const offered = async (call) =>
    (await host.dispatcher.toolsFor(call.origin)).map((it) => it.name);
  expect(await host.tool("wipe", {}, as("1"))).toBe("Done.");
  expect(await host.tool("wipe", {}, as("2"))).toContain("Only an owner may use wipe");
  expect(await host.tool("add_up", { a: 1 }, as("1", "webhook"))).toContain("not available");
  expect(await host.tool("echo", { text: "hi" }, as("x", "webhook"))).toBe("hi");
  expect(await offered(as("1"))).toContain("wipe");
  expect(await offered(as("2"))).not.toContain("wipe");
  expect(await offered(as("x", "webhook"))).toEqual(["echo"]);
});

it("discloses each tool, and derives its JSON Schema", () => {
  const manifest = describePlugin(actor);
  expect(manifest.tools?.[0]?.parameters).toMatchObject({ type: "object", required: ["a"] });
  expect(disclose(manifest)).toContain("the tool wipe (owners only): Wipes");
  expect(disclose(manifest)).toContain("the tool echo (also in webhook sessions): Echoes");
});

it("refuses a tool that no model could call, or that another plugin has", () => {
  const withTool = (name, input) =>
    definePlugin({
      name: "other",
      description: "x",
      tools: { [name]: { description: "x", input, run() {} } },
    });
  expect(() => withTool("add up", none)).toThrow("snake_case");
  expect(() => withTool("add", z.string())).toThrow("z.object");
  expect(() => open([actor, withTool("echo", none)])).toThrow("same tool");
});

it("composes several plugins' changes to a result", async () => {
  const host = open([
    actor,
    redactor("keys", ({ result }) => result.replace("KEY", "[key]")),
    redactor("idle", () => undefined),
    redactor("broken", boom),
    redactor("pins", ({ result }) => result.replace("PIN", "")),
  ]);
  expect(await host.tool("echo", { text: "KEY PIN" })).toBe("[key] ");
  expect(await host.tool("echo", { text: "PIN" })).toBe("");
});

it("withholds a result when a gated redactor fails, within its tools", async () => {
  const gate = { message: "Withheld." };
  expect(await open([actor, redactor("all", boom, { gate })]).tool("echo", { text: "KEY" })).toBe(
    "Withheld.",
  );
  const host = open([actor, redactor("some", boom, { gate, tools: ["echo"] })]);
  expect(await host.tool("echo", { text: "KEY" })).toBe("Withheld.");
  expect(await host.tool("add_up", { a: 1 })).toBe('{"sum":2}');
});

it.each([
  [{}, undefined, 0],
  [{ caps: [1] }, undefined, 1],
  [{ caps: [1], closed: true }, { action: "block", message: "Down." }, 1],
])("asks about a model call, and fails closed, only as %j says", async (given, verdict, asked) => {
  const settings = z.object({
    caps: z.array(z.number()).default([]),
    closed: z.boolean().default(false),
  });
  const decision = {
    reads: [],
    onlyWith: "caps",
    gate: { message: "Down.", onlyWith: "closed" },
    decide: boom,
  };
  const host = open([deciding("cap", "llm_execution", decision, settings)], { cap: given });
  expect(await host.decide("llm_execution", { model: "m" })).toEqual(verdict);
  expect(host.problems).toHaveLength(asked);
});
