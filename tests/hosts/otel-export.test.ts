import { readFileSync } from "node:fs";
import { join } from "node:path";
import errorLedger from "@hermes/error-ledger";
import { createHost } from "@hermes/host-ai-sdk";
import otelExport from "@hermes/otel-export";
import type { Store } from "@hermes/plugin-sdk/storage";
import { postgresStore } from "@hermes/store-postgres";
import streamSpeed from "@hermes/stream-speed";
import usageLedger from "@hermes/usage-ledger";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startWorld } from "../../packages/host-ai-sdk/test/support.ts";
import { mockCollector, scrape } from "../../packages/otel-export/test/support.ts";
import { freePort } from "../mocks/index.ts";
import { buildsForSlowSuite, repository, run, useHermes, users, waitFor } from "./support/index.ts";
import { emptyStore, hasPostgres, usePostgres } from "./support/postgres.ts";
import { hasPrometheus, startPrometheus } from "./support/prometheus.ts";

const SKIPPED = "SKIPPED: prometheus and promtool are not on PATH";
const PATIENT = { timeout: 90_000, interval: 250 };
const folder = join(repository, "packages/otel-export");
const rules = join(folder, "monitoring/alerts.yml");
const dashboard = JSON.parse(
  readFileSync(join(folder, "monitoring/grafana-dashboard.json"), "utf8"),
);
const prices = [{ model: "mock-model", input: 3, output: 15_000, cache_read: 1 }];
const usage = { promptTokens: 5000, cachedTokens: 3000, completionTokens: 200 };

/** A program on the AI SDK, with a home of its own. */
async function startApp(store?: Store) {
  const [world, port] = await Promise.all([startWorld(), freePort()]);
  const host = createHost({
    plugins: [usageLedger, errorLedger, streamSpeed, otelExport],
    home: world.home,
    store,
    secrets: {},
    settings: { "usage-ledger": { prices }, "otel-export": { prometheus_port: port } },
    log() {},
  });
  onTestFinished(() => host.close().then(world.dispose));
  world.mock.when("Work", { text: "Done.", usage });
  world.mock.when("Fail", { error: { status: 429 } });
  /** It streams, since Hermes 0.19 reports no stream and a panel needs one. */
  async function ask(text: string): Promise<void> {
    const model = host.session({ user_id: "app-user" }).model(world.model);
    const prompt = [{ role: "user", content: [{ type: "text", text }] }];
    await (await model.doStream({ prompt })).stream.pipeTo(new WritableStream());
  }
  return { host, port, ask };
}

const ports = await Promise.all(buildsForSlowSuite().map(freePort));
const cases = buildsForSlowSuite().map((build, index) => ({ build, port: ports[index] }));

describe.each(cases)("otel-export on Hermes $build.version", ({ build, port }) => {
  const entries = {
    "usage-ledger": { settings: { prices } },
    "otel-export": { settings: { prometheus_port: port } },
  };
  const hermes = useHermes(build, {
    plugins: ["usage-ledger", "error-ledger", "stream-speed", "otel-export"],
    config: { plugins: { entries } },
  });

  it("serves before any message, and names no person and no word of theirs", async () => {
    await waitFor(() => scrape(port).catch(() => undefined), "the endpoint");
    hermes.model.when("Work", { text: "Done.", usage });
    await hermes.telegram.dm().ask("Work on my diary", "Done.");
    await hermes.model.waitForRequest(({ kind, usage }) => kind === "title" && !!usage);
    await vi.waitFor(async () => expect(await scrape(port)).toContain("cost_usd_total"), PATIENT);

    expect(await scrape(port)).not.toMatch(new RegExp(`diary|${users.owner.id}`));
    expect((await hermes.telegram.dm().ask("/otel")).text).toContain(`:${port}/metrics`);
  });

  it("gives Prometheus two hosts' /spend, and its rules and queries work there", async (context) => {
    context.skip(!hasPrometheus, SKIPPED);
    const app = await startApp();
    const prometheus = await startPrometheus(await freePort(), [port, app.port], rules);
    // Rates need a rise between two scrapes. increase() overstates that of a young series.
    const rise = "sum(hermes_model_errors_total - min_over_time(hermes_model_errors_total[15m]))";
    await vi.waitFor(async () => {
      await app.ask("Work");
      await expect(app.ask("Fail")).rejects.toThrow();
      expect(await prometheus.value(rise)).toBeGreaterThan(5);
    }, PATIENT);

    const reports = [
      (await hermes.home.cli(["run", "/spend all", "--json"])).stdout,
      await app.host.command("/spend all", { format: "json" }),
    ].map((text) => JSON.parse(text));
    expect(reports.map(({ total }) => total.cost > 0)).toEqual([true, true]);
    const spent = (...columns: string[]): number =>
      reports.flatMap(({ total }) => columns.map((name) => total[name])).reduce((a, b) => a + b);
    const tokens = "gen_ai_client_inference_usage";
    const sums = {
      hermes_model_cost_usd_total: spent("cost"),
      hermes_model_last_hour_cost_usd: spent("cost"),
      hermes_model_calls_total: spent("calls"),
      [`${tokens}_input_tokens_total`]: spent("input", "cache read", "cache write"),
      [`${tokens}_cache_read_input_tokens_total`]: spent("cache read"),
      [`${tokens}_output_tokens_total`]: spent("output"),
      'gen_ai_client_token_usage_sum{gen_ai_token_type="output"}': spent("output"),
    };
    await vi.waitFor(async () => {
      for (const [name, sum] of Object.entries(sums)) {
        expect(await prometheus.value(`sum(${name})`), name).toBeCloseTo(sum, 6);
      }
    }, PATIENT);

    for (const { expr } of dashboard.panels.flatMap(({ targets }) => targets)) {
      const query = expr.replaceAll("$job", ".*").replace(/\$__(?:range|rate_interval)/g, "5m");
      await vi.waitFor(async () => {
        expect(await prometheus.value(query), query).toBeGreaterThanOrEqual(0);
      }, PATIENT);
    }
    await vi.waitFor(async () => {
      const [group] = (await prometheus.api("rules")).groups;
      expect(new Set(group.rules.map(({ health }) => health))).toEqual(new Set(["ok"]));
      const raised = group.rules.filter(({ alerts }) => alerts?.length).map(({ name }) => name);
      expect(raised).toEqual(
        expect.arrayContaining(["HermesHourlySpendHigh", "HermesErrorRateHigh"]),
      );
    }, PATIENT);
  });

  it("takes its collector from .env, and tells the owner when that refuses", async () => {
    const collector = await mockCollector();
    collector.status = 403;
    const variables = `OTEL_EXPORTER_OTLP_ENDPOINT=${collector.url}\nOTEL_METRIC_EXPORT_INTERVAL=500`;
    hermes.home.write(".env", `${hermes.home.read(".env") ?? ""}\n${variables}\n`);
    const chat = hermes.telegram.dm();
    await vi.waitFor(async () => {
      expect((await chat.ask("/otel", "Prometheus")).text).toContain(collector.url);
    }, PATIENT);

    await waitFor(() => chat.botMessages.some(({ text }) => /⚠️.*HTTP 403/.test(text)), "a notice");
    await chat.ask("Work again", "Done.");
    expect(collector.exports.at(-1)?.body.toString()).toContain("hermes.model.cost_usd");
  });
});

describe.skipIf(!hasPostgres)("two instances on one PostgreSQL", () => {
  const server = usePostgres();

  it("are both scraped, and no row is ever counted twice", async (context) => {
    context.skip(!hasPrometheus, SKIPPED);
    const { url } = emptyStore(server);
    async function startInstance() {
      const store = postgresStore(url);
      onTestFinished(() => store.close());
      return startApp(store);
    }
    const [one, two] = [await startInstance(), await startInstance()];
    const prometheus = await startPrometheus(await freePort(), [one.port, two.port], rules);
    for (const app of [one, two, one]) await app.ask("Work").then(() => app.host.flush());
    const { total } = JSON.parse(await two.host.command("/spend all", { format: "json" }));
    expect(total.calls).toBe(3);

    await vi.waitFor(async () => {
      expect(await prometheus.value("sum(hermes_export_current)")).toBe(2);
      expect(await prometheus.value("sum(hermes_model_cost_usd_total)")).toBeCloseTo(total.cost, 6);
    }, PATIENT);
    expect(await prometheus.value("sum(max_over_time(hermes_model_calls_total[1h]))")).toBe(3);
  });
});

it("raises each alert when it should, and not before", async (context) => {
  context.skip(!hasPrometheus, SKIPPED);
  const { code, output } = await run("promtool", [
    "test",
    "rules",
    join(folder, "test/alerts.yml"),
  ]);
  expect(code, output).toBe(0);
});
