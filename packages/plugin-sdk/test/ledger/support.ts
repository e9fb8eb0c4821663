import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { count, defineLedger, field, sum } from "../../src/ledger/index.ts";
import { hostFor } from "./python-parity.ts";

export const NOW = Date.UTC(2026, 5, 10, 12) / 1000;

export const declaration = {
  command: "calls",
  file: "calls.jsonl",
  title: "Calls",
  noun: "call",
  row: { session_id: field.text(40), model: field.text(300), retry_count: field.count() },
  session: "session_id",
  groups: { models: "model" },
  summary: { calls: count(), retries: sum("retry_count") },
  recent: { model: "model", retries: "retry_count" },
};

export const plugin = defineLedger({
  ...declaration,
  name: "call-ledger",
  description: "Counts calls",
  record: {
    api_request_error: { reads: ["session_id", "model", "retry_count"], row: (event) => event },
  },
});

export function line(ts, model = "a", retry_count = 0, session_id = "s") {
  return `${JSON.stringify({ ts, session_id, model, retry_count })}\n`;
}

/** The test ledger on a fake host, with `content` in its live file. */
export function setUp(content, options = {}) {
  const host = hostFor(plugin, { now: NOW, ...options });
  const folder = host.dataDir(plugin.name);
  const live = join(folder, "calls.jsonl");
  const put = (path, bytes) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
  };
  if (content !== undefined) put(live, content);
  return {
    host,
    folder,
    live,
    put,
    history: join(folder, "history"),
    json: async (args = "all") =>
      JSON.parse(await host.command(`/calls ${args}`, { format: "json" })),
    record: (model = "a", retry_count = 0) =>
      host.emit("api_request_error", { model, retry_count }),
    /** Rows of about 360 bytes, numbered from `first`, a second apart. */
    recordMany(first, rows) {
      for (let index = first; index < first + rows; index++) {
        const event = { model: "m".repeat(300), retry_count: index, session_id: "s" };
        host.dispatcher.emit("api_request_error", event, { at: NOW - 1e6 + index });
      }
      return host.dispatcher.idle();
    },
    async numbers(window = { label: "all" }, options = {}) {
      const seen = [];
      const ctx = host.dispatcher.context(plugin.name);
      await plugin.ledger.scan(ctx, window, (row) => seen.push(row.retry_count), options);
      return seen;
    },
  };
}

export const upTo = (length, first = 0) => Array.from({ length }, (_, index) => first + index);
