import { definePlugin } from "@hermes/plugin-sdk";
import {
  combine,
  count,
  defineLedger,
  field,
  formats,
  median,
  sum,
} from "@hermes/plugin-sdk/ledger";
import { expect, it } from "vitest";
import { hostFor } from "../../plugin-sdk/test/ledger/python-parity.ts";
import { askedSpan, gather, leadingFigures, overviewJson, pageView } from "../src/index.ts";

const NOW = Date.UTC(2026, 5, 10, 12) / 1000;
const clock = { now: NOW, timeZone: "UTC" };

function ledger(name, hook, declaration) {
  return defineLedger({
    name,
    description: name,
    command: name,
    file: "rows.jsonl",
    title: name,
    row: { engine: field.label(40), size: field.count() },
    record: { [hook]: { reads: [], row: () => undefined } },
    groups: { engines: { by: "engine", dimension: "model" } },
    recent: ["engine"],
    ...declaration,
  });
}

/** Each plugin gets rows of these sizes, all for the model `a`. */
async function overviewOf(...parts) {
  const plugins = parts.map(([plugin]) => plugin);
  const host = hostFor(plugins[0], { plugins, now: NOW });
  const ledgers = parts.map(([{ name, ledger: data }, sizes]) => {
    const ctx = host.dispatcher.context(name);
    for (const size of sizes) data.append(ctx, { ts: NOW - 60, engine: "a", size });
    return { name, data, sources: [{ name: "default", ctx }] };
  });
  const [overview] = await gather({ ledgers, spans: [askedSpan([], clock)], clock });
  return { overview, json: JSON.parse(overviewJson(overview, [], clock)) };
}

it("joins strangers' ledgers by dimension and role, whatever their names and headings", async () => {
  const woes = ledger("woes", "api_request_error", {
    metrics: { n: { of: count(), meaning: "Failures", heading: "Fehler", role: "errors" } },
  });
  const wins = ledger("wins", "post_api_request", {
    metrics: {
      n: { of: count(), meaning: "Calls", heading: "Aufrufe", role: "main_calls" },
      size: { of: median("size"), meaning: "Size" },
    },
  });
  const other = ledger("other", "pre_verify", {
    metrics: { size: { of: sum("size"), meaning: "Size" } },
  });
  const { json } = await overviewOf([other, [7]], [woes, [0]], [wins, [1, 2, 9]]);
  expect(json.models.rows).toEqual([
    { model: "a", Aufrufe: 3, size: 2, Fehler: 1, "error rate": 25, "/other size": 7 },
  ]);
  expect(json.models.notes).toContain("Size is a median.");
});

it("shows and charts a metric that the ledger's own table leaves out", async () => {
  const plugin = ledger("hidden", "pre_verify", {
    metrics: {
      rows: { of: count(), meaning: "Rows" },
      bytes: { of: sum("size", formats.bytes), meaning: "Their size" },
    },
    summary: ["rows"],
  });
  const { overview, json } = await overviewOf([plugin, [1024, 1024]]);
  const figures = leadingFigures(overview.ledgers[0]);
  expect(figures.map(({ key, current }) => `${key} ${current.text}`)).toEqual([
    "rows 2",
    "bytes 2.0 KB",
  ]);
  const [{ periods }] = pageView(overview, "UTC", { rows: 9, periods: 9 }).ledgers;
  expect(periods.columns.map(({ name }) => name)).toEqual(["day", "rows", "bytes"]);
  expect(json.ledgers[0].metrics[1]).toEqual({
    key: "bytes",
    heading: "bytes",
    unit: "bytes",
    meaning: "Their size",
    aggregate: "sum",
    role: null,
    partial: false,
  });
});

it("derives the metrics of a ledger that has only headings", async () => {
  const plugin = ledger("plain", "pre_verify", {
    groups: { models: "engine" },
    summary: { "All rows": count(), "all-rows": sum("size"), 中央値: median("size") },
  });
  const { json } = await overviewOf([plugin, [1, 5]]);
  expect(json.ledgers[0].metrics.map(({ key, aggregate }) => `${key} ${aggregate}`)).toEqual([
    "all_rows sum",
    "column_2 sum",
    "column_3 median",
  ]);
  expect(json.models.rows).toEqual([{ model: "a", "All rows": 2, "all-rows": 6, 中央値: 3 }]);
});

it("keeps the error rate and the partial cost of ledgers written for SDK 0.1", async () => {
  const usd = { unit: "usd", text: (value) => `$${value}` };
  const cost = combine([sum("size")], (value) => ({ value, text: `$${value}+` }), usd);
  const summary = { calls: count(), "main calls": count((row) => row.size > 1), cost };
  const usage = ledger("usage", "post_api_request", {
    groups: { models: "engine", comparison: { by: "engine", heading: "model", summary } },
    summary: { calls: count(), input: sum("size"), cost },
  });
  const errors = ledger("errors", "api_request_error", {
    groups: { models: "engine" },
    summary: { errors: count() },
  });
  const { json } = await overviewOf([errors, [0]], [usage, [1, 2, 3, 4]]);
  expect(json.models.rows).toEqual([
    { model: "a", calls: 4, cost: 10, errors: 1, "error rate": 25 },
  ]);
  expect(json.ledgers[0].metrics.filter(({ partial }) => partial)).toMatchObject([{ key: "cost" }]);
});

it("gathers the ledgers that a plugin is lent", async () => {
  const reader = definePlugin({ name: "reader", description: "Reads", needs: ["ledgers"] });
  const jobs = ledger("jobs", "on_session_start", {
    record: { on_session_start: { reads: [], row: () => ({ engine: "a", size: 7 }) } },
    metrics: { size: { of: sum("size"), meaning: "Size" } },
  });
  const host = hostFor(jobs, { now: NOW, plugins: [jobs, reader] });
  await host.emit("on_session_start", {}, { at: NOW - 60 });
  const lent = await host.dispatcher.context("reader").ledgers.open();
  const [overview] = await gather({ ...lent, spans: [askedSpan(["7d"], clock)], clock });
  expect(overview.warnings).toEqual([]);
  expect(overview.ledgers[0].summary.total.map(({ value }) => value)).toEqual(["total", 7]);
});

it("cuts a page's tables to their first lines and one for the rest, whatever the number of labels", async () => {
  const plugin = ledger("many", "post_api_request", {
    groups: {
      engines: { by: "engine", dimension: "model" },
      pairs: { by: (row) => [row.engine, "both"], shared: true },
    },
    metrics: {
      size: { of: sum("size"), meaning: "Size", role: "cost" },
      middle: { of: median("size"), meaning: "Median size" },
    },
    order: [sum("size")],
    footer: { count: () => true, text: (rows) => `${rows} rows` },
  });
  const ctx = hostFor(plugin, { now: NOW }).dispatcher.context("many");
  // More labels than one pass holds. The heaviest are spread over them, and have a row at each end.
  const rows = Array.from({ length: 26_000 }, (_, at) => ({
    engine: `e${at}`,
    size: 1 + (at % 7),
  }));
  const heavy = Array.from({ length: 100 }, (_, at) => ({
    engine: `e${at * 259}`,
    size: 900 - 8 * at,
  }));
  for (const row of [...heavy, ...rows, ...heavy]) {
    await plugin.ledger.append(ctx, { ts: NOW - 60, ...row });
  }
  const [overview] = await gather({
    ledgers: [{ name: "many", data: plugin.ledger, sources: [{ name: "default", ctx }] }],
    spans: [askedSpan([], clock)],
    clock,
    withAllGroups: true,
    isForPage: true,
  });
  expect(overview.ledgers[0].summary.rows).toHaveLength(100);
  const total = [...heavy, ...rows, ...heavy].reduce((all, { size }) => all + size, 0);

  for (const most of [100, 30]) {
    const { ledgers, spending } = pageView(overview, "UTC", { rows: most, periods: 31 });
    const [engines, pairs] = ledgers[0].tables;
    expect(engines.rows.map(([label]) => label)).toEqual(
      heavy.slice(0, most).map(({ engine }) => engine),
    );
    expect(engines.rows[0]).toEqual(["e0", 1801, 900]);
    expect(engines.other).toEqual([
      `other (25,9${`${100 - most}`.padStart(2, "0")})`,
      expect.any(Number),
      4,
    ]);
    for (const table of [engines, pairs]) {
      expect(table.total[1]).toBe(total);
      expect([...table.rows, table.other].reduce((all, row) => all + row[1], 0)).toBe(total);
    }
    expect(pairs.cut).toBe(`These are the first ${most} of 26,001 lines; the total counts all.`);
    expect(ledgers[0].notes).toEqual(["26200 rows"]);
    const [{ shares }] = spending;
    expect(shares.at(-1).label).toBe("other (25,995)");
    expect(shares.reduce((all, { text }) => all + Number(text), 0)).toBe(total);
  }
});
