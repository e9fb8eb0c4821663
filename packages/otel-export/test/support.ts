import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { count, defineLedger, field, formats, median, sum, top } from "@hermes/plugin-sdk/ledger";
import { createFakeHost, type FakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import plugin from "../src/index.ts";

const usd = { unit: "usd", text: String } as const;

/** How many rows the ledger below has been shown. */
export const reads = { rows: 0 };

/** A stranger's ledger, which also groups by things that must not leave the machine. */
export const shop = defineLedger({
  name: "shop-ledger",
  description: "Purchases",
  command: "shop",
  file: "shop.jsonl",
  title: "Purchases",
  row: {
    model: field.text(200),
    reason: field.text(200),
    user: field.text(40),
    note: field.text(200),
    platform: field.text(40),
    dollars: field.optionalNumber(),
  },
  record: {
    api_request_error: {
      reads: ["model", "reason", "api_duration", "ended_at"],
      row: (event) => ({
        ...event,
        ts: event.ended_at,
        dollars: event.api_duration,
        user: "user-4711",
        note: "my-secret-words",
        platform: "for-owners-only",
      }),
    },
  },
  groups: {
    models: "model",
    reasons: "reason",
    users: "user",
    notes: "note",
    platforms: { by: "platform", ownerOnly: true },
  },
  metrics: {
    purchases: { of: count(), meaning: "Purchases" },
    paid: { of: sum("dollars", usd), meaning: "Money paid", role: "cost" },
    wait: { of: median("dollars", formats.seconds), meaning: "A wait" },
    top_note: { of: top("note"), meaning: "The commonest note" },
  },
  prepare: () => ({ each: () => void reads.rows++ }),
  recent: ["model"],
});

export function buy(host: FakeHost, dollars: number, fields: object = {}): Promise<void> {
  return host.emit("api_request_error", {
    model: "m",
    reason: "r",
    api_duration: dollars,
    ...fields,
  });
}

export function start(settings: object, options: Partial<FakeHostOptions> = {}): Promise<FakeHost> {
  const host = createFakeHost({
    plugins: [plugin, shop],
    settings: { "otel-export": settings },
    owners: ["1"],
    origin: { platform: "telegram", user_id: "1" },
    ...options,
  });
  onTestFinished(() => host.close());
  return host.dispatcher.idle().then(() => host);
}

export const told = (host: FakeHost): string => host.sent.map(({ text }) => text).join("\n");

export async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export async function scrape(port: number): Promise<string> {
  const headers = { connection: "close" };
  return (await fetch(`http://127.0.0.1:${port}/metrics`, { headers })).text();
}

/** The values of a metric in a scraped page, by their labels' values after the ledger's name. */
export function samples(page: string, name: string): Record<string, number> {
  const lines = page.matchAll(new RegExp(`^${name}(?:\\{(.*)\\})? (\\S+)$`, "gm"));
  return Object.fromEntries(
    Array.from(lines, ([, labels = "", value]) => {
      const values = Array.from(labels.matchAll(/="([^"]*)"/g), ([, label]) => label);
      return [values.slice(1).join(" "), Number(value)];
    }),
  );
}

interface Export {
  path: string | undefined;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** An OTLP collector on loopback. With no `status`, it never answers. */
export async function mockCollector() {
  const collector = { url: "", status: 200 as number | undefined, exports: [] as Export[] };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    collector.exports.push({ path: request.url, headers: request.headers, body });
    if (collector.status) response.writeHead(collector.status).end();
  });
  collector.url = `http://127.0.0.1:${await listen(server)}`;
  onTestFinished(() => server.close().closeAllConnections());
  return collector;
}
