import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { readNotices } from "@hermes/plugin-sdk/host";
import type { FakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, vi } from "vitest";
import { ledger } from "../src/ledger.ts";
import { call, chat, costing, prices, spend, start } from "./support.ts";

const daily = { prices, daily_budget: 10 };
const texts = (...hosts: FakeHost[]) => hosts.flatMap(({ sent }) => sent.map(({ text }) => text));
const pay = (host: FakeHost, dollars: number, origin: object = chat) =>
  host.emit("post_api_request", costing(dollars), { origin });

it("warns once at 80% and once at 100%, across restarts, and says that it never blocks", async () => {
  const host = start(daily);
  await pay(host, 7.5);
  expect(texts(host)).toEqual([]);
  for (const dollars of [0.5, 1, 1, 5]) {
    await pay(host, dollars);
    await host.restart();
  }
  expect(texts(host)).toEqual([
    "80% of your daily budget is used: $8.00 of $10.00 (80%), by estimate. Budgets only warn; they never block a call. Details: /spend today",
    "Your daily budget is used up: $10.00 of $10.00 (100%), by estimate. Budgets only warn; they never block a call. Details: /spend today",
  ]);
  expect((await spend(host)).footer).toContain(
    "Today's budget: $15.00 of $10.00 (150%). Budgets only warn; they never block a call.",
  );
  expect(host.problems).toEqual([]);
});

it("sends one warning for a call that passes both marks", async () => {
  const host = start(daily);
  await pay(host, 12);
  await pay(host, 1);
  expect(texts(host)).toEqual([expect.stringContaining("used up")]);
});

it("adds up hosts that share a home, and warns once between them", async () => {
  const first = start(daily);
  const hosts = [first, start(daily, { home: first.home }), start(daily, { home: first.home })];
  for (let round = 0; round < 6; round++) await Promise.all(hosts.map((host) => pay(host, 0.5)));
  expect(texts(...hosts)).toEqual([expect.stringContaining("80% of your daily")]);
  expect((await spend(first)).footer.at(-1)).toContain("$9.00 of $10.00");
});

it("reads the month at the start and before a warning, not on every call", async () => {
  const scan = vi.spyOn(ledger, "scan");
  const host = start(daily);
  for (let index = 0; index < 18; index++) await pay(host, 0.5);
  expect(scan).toHaveBeenCalledTimes(2);
  scan.mockRestore();
});

it("follows the local day and month", async () => {
  const now = Date.UTC(2026, 9, 30, 22, 30) / 1000;
  const host = start({ ...daily, monthly_budget: 20 }, { timeZone: "Europe/Berlin", now });
  await pay(host, 8);
  await host.advance(3600);
  await pay(host, 8);
  await host.advance(86_400);
  await pay(host, 7);
  expect(texts(host).map((text) => text.split(" (")[0])).toEqual([
    "80% of your daily budget is used: $8.00 of $10.00",
    "80% of your daily budget is used: $8.00 of $10.00",
    "80% of your monthly budget is used: $16.00 of $20.00",
  ]);
});

it("counts what was spent before the budget was set, and warns afresh when it is raised", async () => {
  const before = start({ prices });
  await pay(before, 7.5);
  await before.emit("post_api_request", call({ model: "gpt-99" }));
  const host = start(daily, { home: before.home });
  await pay(host, 0.5);
  expect(texts(host)).toEqual([expect.stringContaining("at least $8.00 of $10.00")]);
  const raised = start({ prices, daily_budget: 20 }, { home: before.home });
  await pay(raised, 8);
  expect(texts(raised)).toEqual([expect.stringContaining("$16.00 of $20.00")]);
});

it("does not count a second delivery, or cleared rows", async () => {
  const host = start(daily);
  const event = costing(5);
  await host.emit("post_api_request", event);
  await host.restart();
  await host.emit("post_api_request", event);
  await host.command("/spend clear");
  await pay(host, 4);
  expect(texts(host)).toEqual([]);
  expect((await spend(host)).footer.at(-1)).toContain("$4.00 of $10.00");
});

it("prefers warn_to, then a direct chat, and never answers a webhook", async () => {
  const group = { platform: "telegram", chat_id: "-5", chat_type: "group" };
  const host = start(daily);
  await pay(host, 8, { platform: "webhook", chat_id: "delivery-1" });
  expect(host.sent).toEqual([]);
  await pay(host, 0.5);
  await pay(host, 2, group);
  expect(host.sent.map(({ to }) => to.chat_id)).toEqual(["1", "1"]);
  const chosen = start({ ...daily, warn_to: { platform: "telegram", chat_id: -7 } });
  await pay(chosen, 8);
  expect(chosen.sent.map(({ to }) => to.chat_id)).toEqual(["-7"]);
});

it("delivers a warning that came while the platform was down, or from a terminal", async () => {
  const host = start(daily);
  host.offline = true;
  await pay(host, 8);
  host.offline = false;
  await host.restart();
  expect(host.sent).toHaveLength(1);
  const terminal = start(daily, { home: host.home, features: [], services: { send: undefined } });
  await pay(terminal, 2, { platform: "cli" });
  await host.advance(60);
  expect(texts(host)).toEqual([expect.stringContaining("80%"), expect.stringContaining("used up")]);
});

it("takes a warning that one chat refused to the next", async () => {
  const tried: unknown[] = [];
  const send = async ({ to }: { to: { chat_id?: string } }) => {
    tried.push(to.chat_id);
    if (to.chat_id === "1") throw new PluginError("refused", "the bot was blocked");
    return { message_ids: ["1"] };
  };
  const host = start(daily, { services: { send } });
  for (const chat_id of ["1", "1", "2", "2"])
    await pay(host, tried.length ? 0.1 : 8, { ...chat, chat_id });
  expect(tried).toEqual(["1", "2"]);
});

it("still records and reports with a damaged state file, and leaves that file alone", async () => {
  const host = start(daily);
  await pay(host, 1);
  const file = join(host.dataDir("usage-ledger"), "plugin-state.json");
  writeFileSync(file, "{");
  await pay(host, 1);
  expect((await spend(host)).total.cost).toBe(2);
  expect(host.problems[0]?.message).toContain("damaged");
  expect(readFileSync(file, "utf8")).toBe("{");
});

it("says so when a misspelt setting leaves it without a budget", () => {
  expect(start({ daily_budgte: 5, history_mb: 1 }).logs.map(({ message }) => message)).toEqual([
    "there is no setting daily_budgte; did you mean daily_budget?",
  ]);
  expect(start(daily).logs).toEqual([]);
});

it("shows how much of each budget is used before the day's first call", async () => {
  const now = Date.UTC(2026, 9, 20, 12) / 1000;
  const host = start({ ...daily, monthly_budget: 20 }, { now });
  await pay(host, 5);
  await host.advance(86_400 * 2);
  expect((await spend(host)).footer.at(-1)).toContain(
    "Today's budget: $0.00 of $10.00 (0%). This month's budget: $5.00 of $20.00 (25%).",
  );
});

const owners = [{ platform: "telegram", user_id: "7" }];
const guest = { ...chat, user_id: "1" };

it("warns an owner, never the guest who chatted last", async () => {
  const host = start(daily, { owners });
  await pay(host, 8, guest);
  await pay(host, 2, { platform: "cron" });
  expect(host.sent.map(({ to }) => to.chat_id)).toEqual(["7", "7"]);
});

it("raises a notice where no owner can be reached", async () => {
  const host = start(daily, { owners: [] });
  await pay(host, 8, guest);
  await pay(host, 0.1, guest);
  expect(host.sent).toEqual([]);
  expect(await readNotices(host.home, "usage-ledger", host.now)).toMatchObject([
    { text: expect.stringContaining("80% of your daily budget") },
  ]);
});

it.each(["clear", "CLEAR", " clear  clear", "7d clear", "--tz UTC clear", "help clear"])(
  "keeps rows and sums when a guest sends /spend %s",
  async (args) => {
    const host = start(daily, { owners });
    await pay(host, 5, guest);
    await host.command(`/spend ${args}`, { origin: guest });
    const { total, footer } = await spend(host, "", { ...chat, user_id: "7" });
    expect([total.cost, footer.at(-1)]).toEqual([5, expect.stringContaining("$5.00 of $10.00")]);
  },
);

it("warns in a replay as it would have live, without reading the rows for each day", async () => {
  const now = Date.UTC(2026, 0, 28) / 1000;
  const calls = Array.from({ length: 120 }, (_, index) => costing(0.25 + (index % 4) * 0.25));
  async function feed(host: FakeHost): Promise<void> {
    for (const event of calls) {
      await host.advance(5000);
      await host.emit("post_api_request", event);
    }
  }
  const [live, replay] = [0, 1].map(() => start({ ...daily, monthly_budget: 30 }, { now }));
  await feed(live);
  const scan = vi.spyOn(ledger, "scan");
  await replay.dispatcher.inBulk(() => feed(replay));
  expect(scan).toHaveBeenCalledTimes(1);
  scan.mockRestore();
  expect(texts(live).length).toBeGreaterThan(12);
  expect(texts(replay)).toEqual(texts(live));
  expect(await spend(replay, "all")).toEqual(await spend(live, "all"));
});

it("counts each call once when long bursts of two hosts overlap", async () => {
  const first = start({ prices, daily_budget: 1000 });
  const hosts = [first, start({ prices, daily_budget: 1000 }, { home: first.home })];
  for (let round = 0; round < 3; round++) {
    for (const { dispatcher } of hosts)
      for (let count = 0; count < 50; count++) dispatcher.emit("post_api_request", costing(1));
    await Promise.all(hosts.map(({ dispatcher }) => dispatcher.idle()));
  }
  expect((await spend(first)).footer.at(-1)).toContain("$300.00 of");
});
