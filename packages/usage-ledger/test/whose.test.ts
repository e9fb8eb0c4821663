import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { queryLedgerTool } from "@hermes/plugin-sdk/ledger";
import type { FakeHost, FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { expect, it } from "vitest";
import plugin from "../src/index.ts";
import { costing, prices, spend, start } from "./support.ts";

const owner = { platform: "telegram", chat_id: "7", user_id: "7", user_name: "Owner" };
const guest = { ...owner, chat_id: "-5", chat_name: "Kitchen", user_id: "1", user_name: "Guest" };
const job = { platform: "cron", job_id: "ab12", job_name: "Digest" };
const fileOf = (host: FakeHost) => join(host.dataDir("usage-ledger"), "usage.jsonl");

/** $63 in all. */
async function household(
  settings: object = {},
  options: Partial<FakeHostOptions> = {},
): Promise<FakeHost> {
  const host = start({ prices, ...settings }, { owners: ["7"], origin: owner, ...options });
  const pay = (dollars: number, origin: object, id: string, more: object = {}) =>
    host.emit("post_api_request", costing(dollars, { session_id: id, turn_id: id, ...more }), {
      origin,
    });
  const view = (name: string, status = "ok") =>
    host.emit("post_tool_call", { tool_name: "skill_view", args: { name }, status, turn_id: "b" });
  await pay(1, owner, "a");
  await pay(2, guest, "b");
  await view("recipes");
  await view("shopping");
  await view("missing", "error");
  const caller = { ...guest, root_session_id: "b", root_turn_id: "b" };
  await pay(4, {}, "child", { platform: "subagent", caller });
  await pay(8, {}, "c", { caller: { ...job, root_turn_id: "c", skills: ["recipes"] } });
  const ids = { session_id: "", turn_id: "", aux_task: "thumbs-fix" };
  await host.emit("post_auxiliary_call", costing(16, { ...ids, caller: { plugin: "thumbs-fix" } }));
  const old = { ts: host.now, model: "own", has_usage: true, input_tokens: 32e6 };
  appendFileSync(fileOf(host), `${JSON.stringify(old)}\n`);
  return host;
}

async function costs(host: FakeHost, group: string, origin: object = owner) {
  const { rows } = await spend(host, `${group} 7d`, origin);
  const labelled = rows.map((row: { cost: number }) => [Object.values(row)[0], row.cost]);
  return Object.fromEntries(labelled) as Record<string, number>;
}

it("says whose spending it is, and every grouping adds up", async () => {
  const host = await household();
  const others = { unknown: 32, "(thumbs-fix)": 16, "(jobs)": 8 };
  expect(await costs(host, "users")).toEqual({ ...others, Guest: 6, Owner: 1 });
  expect(await costs(host, "chats")).toEqual({ ...others, Kitchen: 6, Owner: 1 });
  expect(await costs(host, "jobs")).toEqual({ unknown: 32, "(no job)": 23, Digest: 8 });
  const skills = { unknown: 32, "(no skill)": 17, recipes: 11, shopping: 3 };
  expect(await costs(host, "skills")).toEqual(skills);
  expect(Object.entries(await costs(host, "sessions"))).toEqual([
    ["unknown", 32],
    ["(thumbs-fix)", 16],
    [expect.stringMatching(/^Digest \w{4}$/), 8],
    [expect.stringMatching(/^Kitchen \w{4}$/), 6],
    [expect.stringMatching(/^Owner \w{4}$/), 1],
  ]);
  expect((await spend(host, "skills", owner)).total).toMatchObject({ calls: 6, cost: 63 });
});

it("gives a terminal its subagent's calls", async () => {
  const host = start({ prices }, { owners: ["7"], origin: owner });
  const caller = { platform: "cli", root_session_id: "a", root_turn_id: "a" };
  await host.emit("post_api_request", costing(4, { platform: "subagent", caller }));
  expect(await costs(host, "users")).toEqual({ "(terminal)": 4 });
});

it.each(["models", "tasks", "jobs", "users", "chats", "skills", "sessions", "days"])(
  "shows a guest only their own spending by %s, also through another plugin",
  async (group) => {
    const reader = definePlugin({
      name: "reader",
      description: "Reads ledgers",
      needs: ["ledgers"],
      tools: { query_ledger: queryLedgerTool },
    });
    const host = await household({}, { plugins: [plugin, reader] });
    expect((await spend(host, `all ${group}`, guest)).total.cost).toBe(6);
    const input = { ledger: "spend", query: `all ${group}` };
    const answer = await host.tool("query_ledger", input, { origin: guest });
    expect(answer).toContain("$6.00");
    expect(answer).not.toMatch(/Owner|Digest|thumbs|\$63/);
  },
);

it("shows a guest only their own spending, under the table too", async () => {
  const host = await household({ daily_budget: 100 });
  expect(await costs(host, "users", guest)).toEqual({ Guest: 6 });
  expect(await costs(host, "skills", guest)).toEqual({ recipes: 3, shopping: 3 });
  expect(await host.command("/spend wide", { origin: guest })).not.toContain("budget");
  expect(await host.command("/spend wide")).toContain("budget");
  expect((await spend(host, "session", { ...guest, session_id: "b" })).total.cost).toBe(6);
});

it("stores no name or plain id with names off, and hides those stored before", async () => {
  const caps = [{ usd: 99, per: "day", each: "job" }];
  const quiet = await household({ names: false, caps });
  const stored = [fileOf(quiet), join(quiet.dataDir("usage-ledger"), "caps.json")];
  for (const file of stored) {
    expect(readFileSync(file, "utf8")).not.toMatch(/Guest|Kitchen|Digest|"ab12"|"-5"/);
  }
  const { home } = await household({ caps });
  const later = start({ prices, caps, names: false }, { home });
  expect(Object.keys(await costs(later, "jobs")).at(-1)).toMatch(/^[0-9a-f]{12}$/);
  expect(await later.command("/spend caps")).not.toContain("Digest");
});

it("gives an owner each profile at its own prices, and the total", async () => {
  const work = await household();
  const settings = { prices: [{ model: "own", input: 2, output: 2 }] };
  const profiles = async () => [
    { name: "default", home: "", isOwn: true },
    { name: "work", home: work.home, settings },
  ];
  const host = start({ prices }, { owners: ["7"], services: { profiles } });
  await host.emit("post_api_request", costing(5));
  expect(await costs(host, "profiles")).toEqual({ work: 126, default: 5 });
  expect((await spend(host, "profiles", owner)).total.cost).toBe(131);
  const refusal = await host.command("/spend profiles", { origin: guest, format: "chat" });
  expect(refusal).toMatch(/^Only an owner/);
  expect(host.problems).toEqual([]);
});
