import { gunzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { readDestinations } from "../src/destinations.ts";
import { settings } from "../src/settings.ts";
import { buy, mockCollector, start, told } from "./support.ts";

const PATIENT = { timeout: 10_000 };
const destinationsOf = (variables: object) => readDestinations(variables, settings.parse({}));

function exported(body: Buffer) {
  const [{ resource, scopeMetrics }] = JSON.parse(body.toString()).resourceMetrics;
  const cost = scopeMetrics[0].metrics.find(({ name }) => name === "hermes.model.cost_usd");
  const attributes = resource.attributes.map(({ key, value }) => [key, value.stringValue]);
  return { resource: Object.fromEntries(attributes), cost };
}

it("sends as the standard variables say, and as one series across restarts", async () => {
  const collector = await mockCollector();
  const secrets = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otlp/`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20key,team=all",
    OTEL_EXPORTER_OTLP_METRICS_HEADERS: "team=metrics",
    OTEL_SERVICE_NAME: "assistant",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=home",
  };
  const host = await start({}, { secrets });
  for (const dollars of [1, 2]) {
    await buy(host, dollars);
    await host.advance(60);
    await host.restart();
  }

  expect(collector.exports[0]).toMatchObject({
    path: "/otlp/v1/metrics",
    headers: { authorization: "Bearer key", team: "metrics" },
  });
  const [first, second] = collector.exports.map(({ body }) => exported(gunzipSync(body)));
  expect(first?.resource).toEqual({
    "service.name": "assistant",
    "service.instance.id": expect.stringMatching(/^[\da-f-]{36}$/),
    "deployment.environment.name": "home",
  });
  expect(second?.resource).toEqual(first?.resource);
  const { startTimeUnixNano } = first?.cost.sum.dataPoints[0] ?? {};
  expect(second?.cost).toMatchObject({
    unit: "{USD}",
    sum: {
      isMonotonic: true,
      aggregationTemporality: 2,
      dataPoints: [{ asDouble: 3, startTimeUnixNano }],
    },
  });
});

it("sends none of the headers that the program has for a collector of its own", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=private");
  vi.stubEnv("OTEL_EXPORTER_OTLP_METRICS_HEADERS", "api-key=private");
  const collector = await mockCollector();
  const secrets = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "team=all",
    OTEL_METRIC_EXPORT_INTERVAL: "50",
  };
  const host = await start({}, { secrets });
  await buy(host, 1);
  await expect.poll(() => collector.exports.length, PATIENT).toBeGreaterThan(0);
  await host.restart();

  for (const { headers } of collector.exports) {
    expect(headers.team).toBe("all");
    expect(JSON.stringify(headers)).not.toContain("private");
  }
  expect(process.env.OTEL_EXPORTER_OTLP_HEADERS).toBe("authorization=private");
});

it("lets no two instances of one store send the same series", async () => {
  const collectors = [await mockCollector(), await mockCollector()];
  let home: string | undefined;
  for (const { url } of collectors) {
    const secrets = {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_METRIC_EXPORT_INTERVAL: "50",
    };
    const host = await start({}, { secrets, ...(home && { home }) });
    home = host.home;
    await buy(host, 1);
  }
  const seriesIn = (body: Buffer): string[] =>
    JSON.parse(body.toString()).resourceMetrics[0].scopeMetrics[0].metrics.flatMap((metric) =>
      (metric.sum ?? metric.gauge).dataPoints.map(
        ({ attributes }) => `${metric.name} ${JSON.stringify(attributes)}`,
      ),
    );
  await vi.waitFor(() => {
    const latest = collectors.map(({ exports }) => exports.at(-1)?.body as Buffer);
    const costs = latest.flatMap((body) => exported(body).cost?.sum.dataPoints ?? []);
    expect(costs).toMatchObject([{ asDouble: 2 }]);
  }, PATIENT);
  const sent = collectors.flatMap(({ exports }) => [
    ...new Set(exports.flatMap(({ body }) => seriesIn(body))),
  ]);
  expect(sent).toEqual([...new Set(sent)]);
});

it("sends protobuf at each interval, to the metrics' own address as it stands", async () => {
  const collector = await mockCollector();
  const secrets = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/general`,
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: `${collector.url}/own`,
    OTEL_METRIC_EXPORT_INTERVAL: "50",
  };
  await buy(await start({}, { secrets }), 1);
  await vi.waitFor(() => {
    expect(collector.exports.at(-1)?.body.toString()).toContain("hermes.model.cost_usd");
  }, PATIENT);
  expect(collector.exports[0]).toMatchObject({
    path: "/own",
    headers: { "content-type": "application/x-protobuf" },
  });
});

it("tells an owner once of a collector that refuses, without its key, and catches up", async () => {
  const collector = await mockCollector();
  collector.status = 401;
  const secrets = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.replace("//", "//me:hunter2@"),
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_METRIC_EXPORT_INTERVAL: "50",
  };
  const host = await start({}, { secrets });
  await buy(host, 5);
  await vi.waitFor(() => expect(collector.exports.length).toBeGreaterThan(3), PATIENT);
  await host.dispatcher.idle();
  expect(host.sent).toHaveLength(1);
  expect(told(host)).toContain("HTTP 401");
  expect(JSON.stringify([host.sent, host.logs, await host.command("/otel")])).not.toMatch(/hunter/);

  collector.status = 200;
  await vi.waitFor(
    async () => expect(await host.command("/otel")).not.toContain("HTTP 401"),
    PATIENT,
  );
  const { cost } = exported(collector.exports.at(-1)?.body as Buffer);
  expect(cost.sum.dataPoints).toMatchObject([{ asDouble: 5 }]);
});

it("holds up no event, command or flush while a collector hangs", async () => {
  const collector = await mockCollector();
  collector.status = undefined;
  const secrets = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_TIMEOUT: "600000",
    OTEL_METRIC_EXPORT_INTERVAL: "50",
  };
  const host = await start({}, { secrets });
  await vi.waitFor(() => expect(collector.exports).not.toEqual([]), PATIENT);

  // Each of these also waits until the plugins are idle.
  await buy(host, 1);
  await host.emit("on_session_end", {});
  expect(await host.command("/otel")).toContain(`OTLP: ${collector.url} as http/protobuf`);
  await host.dispatcher.close();
  expect(host.problems).toEqual([]);
}, 20_000);

it("has no destination until one is named, and says so", async () => {
  expect(destinationsOf({ OTEL_SERVICE_NAME: "x" })).toEqual({
    mistakes: [expect.stringContaining("no destination is set")],
  });
  const host = await start({});
  await host.restart();
  expect(host.sent).toHaveLength(1);
  expect(told(host)).toContain("Nothing is sent anywhere");
  expect(await host.command("/otel")).toContain("Nothing is sent anywhere");
});

// These are only parsed, so nothing is sent to the address.
const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.invalid" };

it.each([
  [{ OTEL_METRICS_EXPORTER: "otlp" }, "OTEL_EXPORTER_OTLP_ENDPOINT must be"],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "collector.invalid:4318" }, "starting with http://"],
  [{ ...endpoint, OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: "no" }, "METRICS_ENDPOINT must be"],
  [{ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "http/protobuf or http/json"],
  [{ ...endpoint, OTEL_METRIC_EXPORT_INTERVAL: "30s" }, "INTERVAL must be a whole number"],
  [{ ...endpoint, OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: "delta" }, "cumulative"],
  [{ ...endpoint, OTEL_METRICS_EXPORTER: "console" }, "may list only otlp and prometheus"],
  [{ OTEL_EXPORTER_PROMETHEUS_PORT: "99999" }, "from 1 to 65535"],
  [{ OTEL_EXPORTER_PROMETHEUS_PORT: "1", OTEL_EXPORTER_PROMETHEUS_HOST: "0.0.0.0" }, "127.0.0.1"],
])("refuses %j, and falls back on no other address", (variables, words) => {
  const { otlp, prometheus, mistakes } = destinationsOf(variables);
  expect(otlp ?? prometheus).toBeUndefined();
  expect(mistakes[0]).toContain(words);
});

it.each([{ OTEL_SDK_DISABLED: "TRUE" }, { OTEL_METRICS_EXPORTER: "none" }])(
  "is turned off by %j without complaint",
  (off) => {
    expect(destinationsOf({ ...endpoint, ...off })).toEqual({
      turnedOffBy: Object.keys(off)[0],
      mistakes: [],
    });
  },
);

it("publishes nothing from a command line", async () => {
  const collector = await mockCollector();
  const config = { read: async () => ({}), change: async () => undefined };
  const secrets = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
  const host = await start({}, { secrets, services: { config } });
  await host.restart();
  expect(collector.exports).toEqual([]);
});
