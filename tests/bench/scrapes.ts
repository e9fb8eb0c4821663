import otelExport from "@hermes/otel-export";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import usageLedger from "@hermes/usage-ledger";
import { freePort } from "../mocks/index.ts";
import { duration, median, printFigure } from "./results.ts";

const ROUNDS = 20;

/** Seconds until the endpoint gives figures that it has just read. */
async function scrape(port: number): Promise<number> {
  const startedMs = performance.now();
  let page = "";
  while (!page.includes("\nhermes_export_current 1")) {
    page = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  }
  const costs = page.match(/(?<=^hermes_model_cost_usd_total.* )\S+$/gm) ?? [];
  const total = costs.reduce((sum, cost) => sum + Number(cost), 0);
  if (total.toFixed(2) !== "2500.00") throw new Error(`Expected $2,500 in:\n${page}`);
  return (performance.now() - startedMs) / 1000;
}

/** `home` holds a million calls that cost $2,500. */
export async function scrapes(home: string): Promise<void> {
  const port = await freePort();
  const host = createFakeHost({
    plugins: [usageLedger, otelExport],
    home,
    now: Date.now() / 1000,
    settings: { "usage-ledger": { history_mb: 500 }, "otel-export": { prometheus_port: port } },
  });
  await host.dispatcher.idle();
  printFigure("otel-export's daily recount, a million rows", duration(await scrape(port)));
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await scrape(port));
  printFigure("Any other scrape of those rows", duration(median(times)));
  await host.close();
}
