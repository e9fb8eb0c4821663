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
