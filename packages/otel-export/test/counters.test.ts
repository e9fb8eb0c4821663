import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { count, defineLedger, field } from "@hermes/plugin-sdk/ledger";
import { expect, it } from "vitest";
import { freePort } from "../../../tests/mocks/index.ts";
import plugin from "../src/index.ts";
import { buy, reads, samples, scrape, start, told } from "./support.ts";

const HOUR = 3600;
const COST = "hermes_model_cost_usd_total";

async function served(settings: object = {}, options: Parameters<typeof start>[1] = {}) {
  const port = await freePort();
  const host = await start({ prometheus_port: port, ...settings }, options);
  return {
    host,
    page: () => scrape(port),
    costs: async () => samples(await scrape(port), COST),
  };
}

it("publishes a stranger's sums as counters, and its other figures for the last hour", async () => {
  const { host, page } = await served();
  await buy(host, 100);
  await host.advance(2 * HOUR);
  for (const dollars of [0.1, 0.2, 0.6]) await buy(host, dollars);
  await buy(host, 2, { model: "Big Model (Q4)", reason: "s" });

  const text = await page();
  expect(text).toContain(
    `${COST}{hermes_ledger="shop-ledger",gen_ai_request_model="m",hermes_reason="r"} 100.9\n`,
  );
  expect(samples(text, "hermes_shop_ledger_purchases_total")).toEqual({
    "m r": 4,
    "Big Model (Q4) s": 1,
  });
  expect(samples(text, "hermes_shop_ledger_last_hour_wait_seconds")["m r"]).toBe(0.2);
  expect(samples(text, "hermes_model_last_hour_cost_usd")["m r"]).toBeCloseTo(0.9);
  expect(samples(text, "hermes_export_current")).toEqual({ "": 1 });
  expect(host.problems).toEqual([]);
  expect(host.sent).toEqual([]);
});

it("sends no text, no person and nothing that is an owner's only", async () => {
  const labels = ["model", "reason", "platform", "user"];
  const { host, page } = await served({ labels }, { tolerant: true });
  await buy(host, 1, { reason: "the user said: my cat is ill" });
  await buy(host, 2, { reason: "someone@example.com" });
  await buy(host, 4, { model: 'x"} 1\nforged 2' });

  const text = await page();
  expect(samples(text, COST)).toEqual({ "m other": 3, "other r": 4 });
  expect(samples(text, "hermes_shop_ledger_last_hour_wait_seconds")).toEqual({ "other r": 4 });
  expect(text).not.toMatch(/cat|example|forged|4711|secret|owners/);
  expect(told(host)).toContain("would identify people");
});

it("counts labels past max_series as other, loses nothing, and says so", async () => {
  const { host, costs } = await served({ max_series: 2 });
  for (const model of ["a", "b"]) await buy(host, 1, { model });
  await costs();
  for (const model of ["c", "c", "c", "d", "a"]) await buy(host, 1, { model });
  await host.restart();

  expect(await costs()).toEqual({ "a r": 2, "b r": 1, "other other": 4 });
  await host.dispatcher.idle();
  expect(told(host)).toContain("Raise max_series");
});

it("keeps saying that labels overflow in a quiet hour, and stops once there is room", async () => {
  const { host, costs } = await served({ max_series: 1 });
  for (const model of ["a", "b"]) await buy(host, 1, { model });
  for (const _ of [1, 2, 3]) await costs().then(() => host.advance(2 * HOUR));
  expect(await host.command("/otel")).toContain("Raise max_series");
  const notices = join(host.dataDir("otel-export"), "notices.json");
  expect(readFileSync(notices, "utf8")).toContain("max_series");
  await host.dispatcher.close();

  const roomier = await served({ max_series: 2 }, { home: host.home });
  await roomier.host.advance(7 * HOUR);
  expect(await roomier.costs()).toEqual({ "a r": 1, "b r": 1 });
  await roomier.host.dispatcher.idle();
  expect(existsSync(notices)).toBe(false);
});

it("keeps counting through a restart and a clear", async () => {
  const { host, costs } = await served();
  for (const dollars of [1, 2]) await buy(host, dollars);
  expect(await costs()).toEqual({ "m r": 3 });
  await host.restart();
  expect(await costs()).toEqual({ "m r": 3 });

  await host.advance(10);
  await host.command("/shop clear");
  expect(await host.command("/shop all")).toContain("none recorded");
  await buy(host, 0.5);
  expect(await costs()).toEqual({ "m r": 3.5 });
  await buy(host, 4);
  await host.advance(30 * HOUR);
  expect(await costs()).toEqual({ "m r": 7.5 });
});

it("reads only recent rows for a scrape, however many came before", async () => {
  const { host, costs } = await served();
  for (let row = 0; row < 50; row++) await buy(host, 1);
  for (let hours = 0; hours < 4; hours++) {
    await costs();
    await host.advance(HOUR);
  }
  await buy(host, 1);
  await costs();
  await host.restart();

  reads.rows = 0;
  expect(await costs()).toEqual({ "m r": 51 });
  expect(reads.rows).toBeLessThan(5);
});

it("counts imported history at once, and a very late row within a day", async () => {
  const { host, costs } = await served();
  await buy(host, 1);
  await costs();
  await buy(host, 10, { ended_at: host.now - 100 * HOUR });
  expect(await costs()).toEqual({ "m r": 11 });
  await buy(host, 100, { ended_at: host.now - 50 * HOUR });
  await host.advance(24 * HOUR);
  expect(await costs()).toEqual({ "m r": 111 });
});

it("equals the ledger's own total after any run of rows, pauses and restarts", async () => {
  const { host, costs } = await served();
  let seed = 7;
  const below = (limit: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  let cents = 0;
  for (let step = 0; step < 60; step++) {
    const price = 1 + below(99);
    cents += price;
    await buy(host, price / 100, { ended_at: host.now - below(HOUR) });
    await host.advance([0, 15, 1800, 4 * HOUR][below(4)] as number);
    if (below(10) === 0) await host.restart();
    if (below(2) === 0) expect(await costs()).toEqual({ "m r": cents / 100 });
  }
});

it("makes no counter of a sum that later rows revise", async () => {
  const votes = defineLedger({
    name: "votes",
    description: "Votes",
    command: "votes",
    file: "votes.jsonl",
    title: "Votes",
    row: { poll: field.text(20) },
    record: { api_request_error: { reads: ["model"], row: ({ model }) => ({ poll: model }) } },
    revise: { key: "poll" },
    groups: { polls: "poll" },
    metrics: { polls: { of: count(), meaning: "Polls with a vote" } },
    recent: ["poll"],
  });
  const { host, page } = await served({}, { plugins: [plugin, votes] });
  for (const model of ["a", "a", "b"]) await buy(host, 0, { model });
  const text = await page();
  expect(samples(text, "hermes_votes_last_hour_polls")).toEqual({ "": 2 });
  expect(text).not.toContain("polls_total");
});
