import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, it } from "vitest";
import { freePort } from "../../../tests/mocks/index.ts";
import plugin from "../src/index.ts";
import { buy, listen, samples, scrape, shop, start, told } from "./support.ts";

const costs = async (port: number) => samples(await scrape(port), "hermes_model_cost_usd_total");

it("serves a home's rows from one process, and from the next when that one ends", async () => {
  const port = await freePort();
  const gateway = await start({ prometheus_port: port });
  const terminal = await start({ prometheus_port: port }, { home: gateway.home });
  await buy(gateway, 1);
  await buy(terminal, 2);
  expect(await costs(port)).toEqual({ "m r": 3 });

  await gateway.dispatcher.close();
  await terminal.advance(15);
  expect(await costs(port)).toEqual({ "m r": 3 });
  expect(told(gateway) + told(terminal)).toBe("");
});

it("tells an owner of a port that is taken, and takes it when it is free", async () => {
  const other = createServer();
  const port = await listen(other);
  const host = await start({ prometheus_port: port });
  await host.advance(60);
  expect(host.sent).toHaveLength(1);
  expect(told(host)).toContain(`port ${port} is taken`);
  expect(await host.command("/otel")).toContain("is taken");

  other.close();
  await buy(host, 1);
  await host.advance(15);
  expect(await costs(port)).toEqual({ "m r": 1 });
  expect(await host.command("/otel")).toBe(
    `Prometheus: http://127.0.0.1:${port}/metrics. Last read 0s ago: shop-ledger.`,
  );
});

it("publishes a shared store's rows once, and hands over when an instance falls silent", async () => {
  const [one, two] = [await freePort(), await freePort()];
  const first = await start({ prometheus_port: one });
  const second = await start({ prometheus_port: two }, { home: first.home });
  await buy(first, 1);
  await buy(second, 2);
  const both = await Promise.all([costs(one), costs(two)]);
  expect(both.flatMap(Object.values)).toEqual([3]);

  const [silent, next] = both[0]["m r"] ? [one, two] : [two, one];
  for (const host of [first, second]) await host.advance(151);
  await buy(first, 4);
  expect(await costs(next)).toEqual({ "m r": 7 });
  expect(await costs(silent)).toEqual({});
});

it("leaves a ledger to the instance that has it installed", async () => {
  const [one, two] = [await freePort(), await freePort()];
  const bare = await start({ prometheus_port: one }, { plugins: [plugin] });
  const full = await start({ prometheus_port: two }, { home: bare.home, plugins: [plugin, shop] });
  await buy(full, 1);
  expect([await costs(one), await costs(two)]).toEqual([{}, { "m r": 1 }]);
});

it("says so when it cannot read a ledger or its own counters", async () => {
  const port = await freePort();
  const host = await start({ prometheus_port: port });
  mkdirSync(join(host.dataDir("shop-ledger"), "shop.jsonl"), { recursive: true });
  expect(samples(await scrape(port), "hermes_export_incomplete")).toEqual({ "": 1 });

  writeFileSync(join(host.dataDir("otel-export"), "plugin-state.json"), "{");
  expect(samples(await scrape(port), "hermes_export_current")).toEqual({ "": 0 });
  await host.dispatcher.idle();
  expect(told(host)).toMatch(/shop-ledger is left out[\s\S]*counters stand still/);
});
