// Counts the models in Hermes' picker that /spend cannot price. See docs/benchmarks.md.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { openHermesUsage } from "@hermes/host-hermes";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { Scratch } from "../hosts/support/scratch.ts";

const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const { values } = parseArgs({
  options: {
    python: { type: "string" },
    /** A Hermes home whose cached catalogues are used. */
    home: { type: "string" },
    plugin: { type: "string", default: beside("../../packages/usage-ledger/dist/index.js") },
    names: { type: "boolean" },
  },
});
if (!values.python) throw new Error("Name Hermes' interpreter with --python.");

const scratch = new Scratch();
const listed = execFileSync(values.python, ["-B", beside("picker.py")], { env: scratch.env });
await scratch.remove();
const events: { provider: string; model: string }[] = JSON.parse(listed.toString());

const { default: plugin } = await import(pathToFileURL(resolve(values.plugin)).href);
const usage = values.home ? { catalogue: openHermesUsage(values.home).catalogue } : {};
const totals = { models: 0, plan: 0, unpriced: 0 };
for (const provider of new Set(events.map((event) => event.provider))) {
  const host = createFakeHost({ plugins: [plugin], services: { usage } });
  for (const event of events) {
    if (event.provider === provider) await host.emit("post_api_request", event);
  }
  const report = JSON.parse(await host.command("/spend all models", { format: "json" }));
  await host.close();
  const rows: { model: string; cost: number | null; unpriced: number }[] = report.rows;
  const unpriced = rows.filter((row) => row.unpriced > 0).map((row) => row.model);
  const plan = rows.filter((row) => row.cost === null).length - unpriced.length;
  totals.models += rows.length;
  totals.plan += plan;
  totals.unpriced += unpriced.length;
  const names = values.names ? ` ${unpriced.join(" ")}` : "";
  console.log(`${provider}: ${rows.length} models, ${plan} on a plan, ${unpriced.length} unpriced${names}`);
}
console.log(`In all: ${totals.models} models, ${totals.plan} on a plan, ${totals.unpriced} unpriced`);
