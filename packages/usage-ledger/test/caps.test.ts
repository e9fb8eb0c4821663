import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readNotices } from "@hermes/plugin-sdk/host";
import type { FakeHost, FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { expect, it, vi } from "vitest";
import { ledger } from "../src/ledger.ts";
import { call, costing, prices, spend, start } from "./support.ts";

const person = (user_id: string, user_name: string) => ({
  platform: "telegram",
  chat_type: "dm",
  chat_id: user_id,
  user_id,
  user_name,
  session_id: `session-${user_id}`,
});
const [owner, guest, other] = [person("7", "Owner"), person("1", "Guest"), person("2", "Other")];
const job = (job_name: string, run = 0) => ({
  platform: "cron",
  job_id: `id-${job_name}`,
  job_name,
  session_id: `${job_name}-${run}`,
});
type Who = { platform: string; session_id: string };

const capped = (caps: unknown, options: Partial<FakeHostOptions> = {}, more: object = {}) =>
  start({ prices, caps, ...more }, { owners: ["7"], origin: owner, ...options });
const texts = (...hosts: FakeHost[]) => hosts.flatMap(({ sent }) => sent.map(({ text }) => text));
const ask = (host: FakeHost, origin: Who) =>
  host.decide("llm_execution", { session_id: origin.session_id }, { origin });
const pay = (host: FakeHost, origin: Who, dollars: number) =>
  host.emit("post_api_request", costing(dollars, { session_id: origin.session_id }), { origin });
const sumsFile = (host: FakeHost) => join(host.dataDir("usage-ledger"), "caps.json");

/** How many calls at $0.40 are let through, up to ten. */
async function loop(host: FakeHost, origin: Who): Promise<number> {
  let calls = 0;
  for (; calls < 10 && !(await ask(host, origin)); calls++) await pay(host, origin, 0.4);
  return calls;
}

it("stops a person at their cap, across a restart, tells the owner once, and lets others go on", async () => {
  const host = capped([{ usd: 1, per: "day", each: "user" }]);
  await pay(host, job("Digest"), 2);
  expect(await loop(host, guest)).toBe(3);
  await host.restart();
  expect((await ask(host, guest))?.message).toBe(
    "I have stopped, because the spending cap of $1.00 a day for each user is reached. It resets on 2026-01-16 at 00:00 UTC. An owner can add to it with /spend allow 5.",
  );
  expect([await ask(host, other), await ask(host, job("Digest"))]).toEqual([undefined, undefined]);
  expect(host.sent).toMatchObject([{ to: { chat_id: "7" } }]);
  expect(texts(host)[0]?.split("\n")).toEqual([
    "The cap of $1.00 a day for each user has stopped the user `Guest`: $1.20 of $1.00 used. It resets on 2026-01-16 at 00:00 UTC.",
    "Top spenders today: `Digest` $2.00, `Guest` $1.20.",
    "/spend allow 5 adds to it, and /spend caps shows every cap.",
  ]);
  expect(host.problems).toEqual([]);
});

it.each([
  ["day", "2026-10-23T22:00Z"],
  ["week", "2026-10-25T23:00Z"],
  ["month", "2026-10-31T23:00Z"],
])("resets a %s at local midnight, with what was allowed", async (per, end) => {
  const now = Date.parse("2026-10-23T12:00Z") / 1000;
  const host = capped([{ usd: 1, per }], { now, timeZone: "Europe/Berlin" });
  await pay(host, guest, 1);
  await host.command("/spend allow 1");
  expect(await loop(host, guest)).toBe(3);
  await host.setTime(Date.parse(end) / 1000 - 1);
  expect(await ask(host, owner)).toBeDefined();
  await host.advance(1);
  expect(await loop(host, guest)).toBe(3);
});

it("counts a subagent's tokens towards the session that started it", async () => {
  const host = capped([{ tokens: "2k", per: "session" }]);
  const child = { session_id: "child", caller: { ...guest, root_session_id: guest.session_id } };
  for (const _ of [1, 2]) await host.emit("post_api_request", call(child));
  expect((await host.decide("llm_execution", child as object))?.message).toContain("new session");
  expect(await ask(host, guest)).toBeDefined();
  expect(await ask(host, { ...guest, session_id: "new" })).toBeUndefined();
  expect(await host.command("/spend allow 1k")).toContain("2,200 of 3,000 tokens");
  expect(await ask(host, guest)).toBeUndefined();
});

it("shares one cap between processes, and overshoots only by the calls in flight", async () => {
  const caps = [{ usd: 4, per: "day" }];
  const first = capped(caps);
  const hosts = [first, capped(caps, { home: first.home }), capped(caps, { home: first.home })];
  const counts = await Promise.all(hosts.map((host) => loop(host, guest)));
  const calls = counts.reduce((a, b) => a + b);
  expect(calls).toBeGreaterThanOrEqual(10);
  expect(calls).toBeLessThanOrEqual(12);
  expect((await spend(first, "caps", owner)).caps[0].use[0].used).toBeCloseTo(calls * 0.4);
  expect(texts(...hosts)).toHaveLength(1);
});

it("counts a call before the check that follows it at once, and a second delivery not at all", async () => {
  const host = capped([{ usd: 1, per: "day" }]);
  const event = costing(0.6);
  await host.emit("post_api_request", event);
  await host.restart();
  await host.emit("post_api_request", event);
  expect(await ask(host, guest)).toBeUndefined();
  host.dispatcher.emit("post_api_request", costing(0.4));
  expect(await ask(host, guest)).toBeDefined();
});

it.each([
  { usd: 1, per: "day", each: "job" },
  { usd: 1, per: "session" },
])("lets a job post one refusal and tells the owner once under %j", async (cap) => {
  const host = capped([cap]);
  const repeats = [];
  for (const run of [1, 2, 3]) {
    if (run === 1 || cap.per === "session") await pay(host, job("Digest", run), 1);
    repeats.push((await ask(host, job("Digest", run)))?.isRepeat);
    await host.restart();
  }
  expect(repeats).toEqual([false, true, true]);
  expect(texts(host)).toEqual([expect.stringContaining("`Digest`")]);
});

it("lets only an owner allow more: to the latest hit, or by name", async () => {
  const host = capped([{ usd: 1, per: "day", each: "user" }]);
  expect(await host.command("/spend allow 5")).toContain("No cap is reached");
  for (const who of [guest, other]) {
    await pay(host, who, 1);
    await host.advance(1);
  }
  expect(await host.command("/spend ALLOW 5", { origin: guest })).toContain("Only an owner");
  for (const wrong of ["", "-5", "0", "lots", "5 tokens", "500k", "5 nobody"]) {
    expect(await host.command(`/spend allow ${wrong}`)).not.toContain("Added");
  }
  expect(await host.command("/spend allow $1", { format: "chat" })).toBe(
    "Added $1.00 today to the cap of the user `Other`: $1.00 of $2.00 used.\nStill stopped: the user `Guest` ($1.00 a day for each user).",
  );
  expect(await loop(host, other)).toBe(3);
  await host.command("/spend allow 0.5 guest");
  expect([await loop(host, guest), await loop(host, other)]).toEqual([2, 0]);
  expect(texts(host)).toHaveLength(4);
});

it("shows an owner every cap's use, and a guest only their own", async () => {
  const host = capped([
    { usd: 10, per: "day" },
    { usd: 1, per: "day", each: "user" },
    { usd: 1, per: "week", each: "job" },
  ]);
  await pay(host, guest, 0.25);
  await pay(host, other, 1.5);
  expect(await host.command("/spend caps", { format: "text" })).toMatchInlineSnapshot(`
    "Cap of $10.00 a day:
    - $1.75 of $10.00

    Cap of $1.00 a day for each user:
    - Other: $1.50 of $1.00, reached; resets on 2026-01-16 at 00:00 UTC
    - Guest: $0.25 of $1.00

    Cap of $1.00 a week for each job:
    - unused"
  `);
  expect(await host.command("/spend caps", { origin: guest })).toMatchInlineSnapshot(`
    "Cap of $10.00 a day:
    - not reached

    Cap of $1.00 a day for each user:
    - $0.25 of $1.00"
  `);
  expect(JSON.stringify(await spend(host, "caps", guest))).not.toMatch(/Other|1\.[57]/);
});

it("keeps a cap through clear, a change of prices and a restart, and says so", async () => {
  const caps = [{ usd: 1, per: "day", each: "user" }];
  const host = capped(caps);
  await pay(host, guest, 0.7);
  expect(await host.command("/spend clear")).toContain("Caps still count");
  expect(readFileSync(sumsFile(host), "utf8")).not.toContain("Guest");
  await pay(host, guest, 0.2);
  expect(await ask(host, guest)).toBeUndefined();
  const dearer = capped(caps, { home: host.home }, { prices: [{ ...prices[0], input: 2 }] });
  expect((await spend(dearer, "caps", owner)).caps[0].use[0].used).toBe(1.1);
});

it("counts what was spent before the cap was set, and a row that a kill left unadded", async () => {
  const uncapped = start({ prices });
  const { home } = uncapped;
  await pay(uncapped, guest, 0.5);
  const host = capped([{ usd: 1, per: "month" }], { home });
  expect(await ask(host, guest)).toBeUndefined();
  await pay(uncapped, guest, 0.5);
  await host.restart();
  expect(await ask(host, guest)).toBeDefined();
});

it("reads rows once in a process, and keeps its sums small however many sessions there were", async () => {
  const host = capped([{ usd: 5, per: "session" }]);
  await pay(host, guest, 4.9);
  await host.advance(10);
  await host.dispatcher.inBulk(async () => {
    for (let run = 0; run < 1500; run++) {
      host.dispatcher.emit("post_api_request", costing(0.01, { session_id: `run-${run}` }));
    }
    await host.dispatcher.handled("usage-ledger");
  });
  await host.advance(7200);
  const scan = vi.spyOn(ledger, "scan");
  expect(await loop(host, other)).toBe(10);
  expect(scan).not.toHaveBeenCalled();
  scan.mockRestore();
  const { counters } = JSON.parse(readFileSync(sumsFile(host), "utf8")).data;
  expect(Object.keys(counters)).toHaveLength(401);
  expect(await loop(host, guest)).toBe(1);
});

it("goes by the last known sums while they cannot be read, and adds its calls afterwards", async () => {
  const host = capped([{ usd: 2, per: "day" }]);
  await pay(host, guest, 1);
  const before = readFileSync(sumsFile(host));
  writeFileSync(sumsFile(host), "{");
  expect(await loop(host, guest)).toBe(3);
  expect(texts(host)).toContainEqual(expect.stringContaining("last known sums"));
  writeFileSync(sumsFile(host), before);
  await host.advance(60);
  expect(readFileSync(sumsFile(host), "utf8")).toContain('"used":2200000000');
  writeFileSync(sumsFile(host), "{");
  await host.restart();
  expect(await ask(host, guest)).toBeDefined();
});

it.each([false, true])("with no sums at all and caps_fail_closed %s", async (caps_fail_closed) => {
  const host = capped([{ usd: 2, per: "day" }], {}, { caps_fail_closed });
  rmSync(sumsFile(host), { force: true });
  const scan = vi.spyOn(ledger, "scan").mockRejectedValue(new Error("the store is away"));
  const verdict = await ask(host, guest);
  scan.mockRestore();
  expect(verdict?.message.includes("cannot be checked")).toBe(caps_fail_closed || undefined);
  expect(texts(host)).toEqual([expect.stringContaining("the store is away")]);
  expect(await ask(host, guest)).toBeUndefined();
});

it.each([
  [{ usd: 5, per: "dya" }, "per must be"],
  [{ usd: 5, per: "day", eahc: "user" }, "no key eahc"],
  [{ usd: 5, tokens: 5, per: "day" }, "either usd or tokens"],
  [{ usd: "1,5", per: "day" }, "usd must be a number"],
  [{ usd: -1, per: "day" }, "usd must be a number"],
  [{ usd: 5, per: "day", each: "team" }, "each must be"],
  ["ten a day", "write it as"],
])("names the mistyped cap %j, and keeps the other", async (wrong, fault) => {
  const host = capped([wrong, { usd: "$1", per: "Daily" }], { tolerant: true });
  expect(await loop(host, guest)).toBe(3);
  expect(texts(host)[0]).toMatch(new RegExp(`cap 1.*${fault}`));
  expect(await host.command("/spend caps")).toContain(fault);
});

it("takes a single cap that is written without the list", async () => {
  expect(await loop(capped({ usd: 1, per: "day" }), guest)).toBe(3);
});

it.each([{ caps: [{ usd: 1, per: "day" }] }, { daily_budget: 1 }])(
  "says at once, and once, that %j misses an unpriced model",
  async (settings) => {
    for (const owners of [["7"], undefined]) {
      const host = start(settings, { owners });
      for (const _ of [1, 2]) {
        await host.emit("post_api_request", call({ model: "gpt-99" }));
        expect(texts(host)).toEqual([expect.stringMatching(/No price is known for .?gpt-99/)]);
        await host.restart();
      }
      expect(await readNotices(host.home, "usage-ledger", host.now)).toHaveLength(1);
    }
  },
);

it("repeats a budget's warning at each doubling", async () => {
  const host = start({ prices, daily_budget: 2 });
  for (const dollars of [2, 1, 1, 3, 10]) await pay(host, guest, dollars);
  expect(texts(host).map((text) => text.split(" of ")[0])).toEqual([
    "Your daily budget is used up: $2.00",
    "Your daily budget is used up 2 times over: $4.00",
    "Your daily budget is used up 8 times over: $17.00",
  ]);
});
