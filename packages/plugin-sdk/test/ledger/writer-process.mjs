// Appends `rows` numbered rows as `writer`, and prints how many are on disk after each hundred.

import { definePlugin } from "../../dist/index.js";
import { count, createLedger, field } from "../../dist/ledger/index.js";
import { createFakeHost } from "../../dist/testing/index.js";

const [home, writer, rows, width] = process.argv.slice(2);
const ledger = createLedger({
  command: "calls",
  file: "calls.jsonl",
  title: "Calls",
  row: { session_id: field.text(40), model: field.text(300), retry_count: field.count() },
  groups: { models: "model" },
  summary: { calls: count() },
  recent: {},
});
const host = createFakeHost({
  home,
  plugins: [definePlugin({ name: "call-ledger", description: "Counts" })],
});
const ctx = host.dispatcher.context("call-ledger");
for (let index = 0; index < Number(rows); index++) {
  ledger.append(ctx, { session_id: writer, model: "m".repeat(Number(width)), retry_count: index });
  if (index % 100 === 99) {
    await ledger.flush(ctx);
    console.log(index + 1);
  }
}
await host.dispatcher.idle();
for (const { message } of host.problems) console.error(message);
process.exitCode = host.problems.length;
