import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createHost } from "@hermes/host-ai-sdk";
import { definePlugin } from "@hermes/plugin-sdk";
import { fileStore } from "@hermes/plugin-sdk/storage";
import { generateText, stepCountIs, tool } from "ai";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import * as z from "zod";
import { callTool } from "../../../tests/mocks/index.ts";
import errorLedger from "../../error-ledger/src/index.ts";
import usageLedger from "../../usage-ledger/src/index.ts";
import { startWorld } from "./support.ts";

let world;
let hosts;

const plugin = (parts) => definePlugin({ name: "subject", description: "Under test", ...parts });

function start(plugins, options = {}) {
  hosts.push(createHost({ plugins, home: world.home, log() {}, ...options }));
  return hosts.at(-1);
}

const ask = (session, parts = { prompt: "hi" }) =>
  generateText({ model: session.model(world.model), ...parts });

beforeEach(async () => {
  world = await startWorld();
  hosts = [];
});
afterEach(async () => {
  for (const host of hosts) await host.close();
  await world.dispose();
});

it("blocks the calls of twelve sessions that share a slow guard", async () => {
  const decide = () => sleep(400, { action: "block", message: "No." });
  const host = start([plugin({ decisions: { pre_tool_call: { reads: [], decide } } })]);
  let ran = 0;
  const act = tool({ inputSchema: z.object({}), execute: () => ++ran });
  world.mock.when("hi", callTool("act", {}), ({ toolResults }) => toolResults[0].text);
  const replies = await Promise.all(
    Array.from({ length: 12 }, async (_, user) => {
      const session = host.session({ user_id: String(user) });
      const parts = { prompt: "hi", tools: session.tools({ act }), stopWhen: stepCountIs(2) };
      return (await ask(session, parts)).text;
    }),
  );
  expect(ran).toBe(0);
  expect(replies).toEqual(Array(12).fill(expect.stringContaining("No.")));
});

it("blocks and redacts each of many calls that one session makes at once", async () => {
  const slowly = (verdict) => ({ reads: [], deadlineMs: 1500, decide: () => sleep(150, verdict) });
  const decisions = {
    pre_tool_call: { ...slowly({ action: "block", message: "No." }), tools: ["act"] },
    transform_tool_result: { ...slowly("[hidden]"), tools: ["read"] },
  };
  const host = start([plugin({ decisions })]);
  const leaky = tool({ inputSchema: z.object({}), execute: () => "secret" });
  async function sixCalls(name) {
    const session = host.session({ session_id: name });
    const { [name]: wrapped } = session.tools({ [name]: leaky });
    const call = async (_, id) => wrapped.execute({}, { toolCallId: `${id}`, messages: [] });
    const results = await Promise.allSettled(Array.from({ length: 6 }, call));
    return results.map(({ value, reason }) => value ?? reason.message);
  }
  const results = await Promise.all(["act", "act", "read", "read"].map(sixCalls));
  expect(results.flat()).toEqual([...Array(12).fill("No."), ...Array(12).fill("[hidden]")]);
});

it("loses no update of state while sessions run side by side", async () => {
  const state = { version: 1, schema: z.object({ n: z.number() }), initial: () => ({ n: 0 }) };
  async function decide(_, ctx) {
    await sleep(400);
    await ctx.state.update(async (current) => {
      current.n = await sleep(5, current.n + 1);
    });
  }
  const total = { description: "Total", run: async (_, ctx) => `${(await ctx.state.read()).n}` };
  const decisions = { pre_llm_call: { reads: [], decide } };
  const host = start([plugin({ state, decisions, commands: { total } })]);
  await Promise.all(Array.from({ length: 12 }, () => ask(host.session())));
  await host.flush();
  expect(await host.command("/total")).toBe("12");
});

describe("with owners", () => {
  async function twoUsers(options = { owners: [1] }) {
    const host = start([usageLedger, errorLedger], options);
    // A program's ids are often its database's numbers.
    const of = (id) => host.session({ user_id: id, session_id: 100 + id });
    for (const id of [1, 2]) {
      world.mock.when(`hi ${id}`, { text: "Hello.", usage: { promptTokens: 111 * id } });
      await ask(of(id), { prompt: `hi ${id}` });
      world.mock.when("fail", { error: { status: 400 } });
      await ask(of(id), { prompt: "fail" }).catch(() => undefined);
    }
    const totalOf = async (id, line) =>
      JSON.parse(await of(id).command(line, { format: "json" })).rows[0];
    return { of, totalOf };
  }

  it("shows a guest none of another's figures, in any ledger", async () => {
    const { of, totalOf } = await twoUsers();
    expect(await totalOf(1, "/spend")).toMatchObject({ input: 333 });
    expect(await totalOf(2, "/spend")).toMatchObject({ input: 222 });
    expect(await totalOf(1, "/errors")).toMatchObject({ errors: 2 });
    expect(await totalOf(2, "/errors")).toMatchObject({ errors: 1 });
    expect(await of(3).command("/errors recent")).toContain("none recorded");
  });

  it("left out, says once that every user sees everything", async () => {
    const logs = [];
    const { totalOf } = await twoUsers({ log: (_level, _source, text) => logs.push(text) });
    for (const id of [1, 2]) expect(await totalOf(id, "/spend")).toMatchObject({ input: 333 });
    expect(logs.filter((text) => text.includes("owners"))).toHaveLength(1);
  });
});

it("shows each user the spending of their own session", async () => {
  const host = start([usageLedger]);
  const of = (user_id) => host.session({ user_id, session_id: `chat-of-${user_id}` });
  for (const [user, promptTokens] of [
    ["alice", 111],
    ["bob", 777],
  ]) {
    world.mock.when("hi", { text: "Hello.", usage: { promptTokens, completionTokens: 1 } });
    await ask(of(user));
  }
  const report = await of("alice").command("/spend session");
  expect(report).toContain("111");
  expect(report).not.toMatch(/777|888/);
});

describe("on_session_start", () => {
  let started;
  const handle = ({ session_id }) => void started.push(session_id);
  const watcher = plugin({ hooks: { on_session_start: { reads: ["session_id"], handle } } });
  async function request(host, session_id, parts) {
    await ask(host.session({ session_id }), parts);
    await host.flush();
  }
  beforeEach(() => {
    started = [];
  });

  it("fires once for an id, whichever instance gets its requests", async () => {
    const [one, other] = [start([watcher]), start([watcher])];
    for (const host of [one, one, other]) await request(host, "a");
    await request(other, "b");
    expect(started).toEqual(["a", "b"]);
  });

  it("fires once where nothing can be stored, and not for a conversation under way", async () => {
    writeFileSync(join(world.home, "plugin-data"), "not a folder");
    const host = start([watcher]);
    await request(host, "a");
    await request(host, "a");
    const messages = ["user", "assistant", "user"].map((role) => ({ role, content: "hi" }));
    await request(host, "older", { messages });
    expect(started).toEqual(["a"]);
  });

  it("stores nothing unless a plugin watches it", async () => {
    await request(start([plugin({})]), "a");
    expect(existsSync(join(world.home, "plugin-data"))).toBe(false);
  });
});

describe("flush", () => {
  it("leaves the rows in the given store and the messages sent, and the host running", async () => {
    const elsewhere = join(world.home, "elsewhere");
    const sent = [];
    const send = async ({ text }) => ({ message_ids: [String(sent.push(await sleep(20, text)))] });
    async function handle(_, ctx) {
      ctx.notice("odd", "Something is odd.");
      await ctx.outbox.add({ to: { platform: "ai-sdk", chat_id: "bob" }, text: "Later." });
    }
    const teller = plugin({ needs: ["send"], hooks: { post_llm_call: { reads: [], handle } } });
    const host = start([usageLedger, teller], {
      store: fileStore(elsewhere),
      send,
      owners: ["alice"],
    });
    for (const count of [1, 2]) {
      await ask(host);
      expect(await host.flush()).toBe(true);
      const rows = readFileSync(join(elsewhere, "plugin-data/usage-ledger/usage.jsonl"), "utf8");
      expect(rows.trim().split("\n")).toHaveLength(count);
      expect(sent.filter((text) => text === "Later.")).toHaveLength(count);
      expect(sent.filter((text) => text.includes("Something is odd"))).toHaveLength(1);
    }
  });

  it("says so when a plugin is still busy at the deadline", async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const host = start([plugin({ start: () => held })]);
    expect(await host.flush({ timeoutMs: 1 })).toBe(false);
    release();
  });
});

it("names the fix for a store that is given as a URL", () => {
  expect(() => start([], { store: "postgres://localhost/db" })).toThrow(
    /store must be a store object/,
  );
});
