import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { PluginError } from "@hermes/plugin-sdk";
import { type ExportResult, ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { OTLPMetricExporter as JsonExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtobufExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { PeriodicExportingMetricReader, type PushMetricExporter } from "@opentelemetry/sdk-metrics";
import { type Collector, otlpVariable } from "../destinations.ts";
import type { Problems } from "../problems.ts";
import type { OtlpOption, Variables } from "../variables.ts";
import type { Close, Supplies } from "./outlet.ts";
import { producerOf, providerFor } from "./provider.ts";

/** A collector that has worked may restart without an owner hearing of it. */
const FAILURES_BEFORE_NOTICE = 3;
/** The last export is tried for this long, since somebody may be waiting for the process to end. */
const LAST_EXPORT_MS = 1500;

type ExporterOptions = NonNullable<ConstructorParameters<typeof ProtobufExporter>[0]>;

async function pemFile(variables: Variables, option: OtlpOption): Promise<Buffer | undefined> {
  const name = otlpVariable(variables, option);
  const path = variables[name];
  if (!path) return undefined;
  return readFile(path).catch(({ code }) => {
    throw new PluginError(
      "invalid_settings",
      `${name} must name a file that can be read (${code})`,
    );
  });
}

/** The SDK would look in `process.env`, where Hermes puts none of these. */
async function exporterOptions(
  collector: Collector,
  variables: Variables,
): Promise<ExporterOptions> {
  return {
    url: collector.url.href,
    timeoutMillis: collector.timeoutMs,
    compression: collector.compression as ExporterOptions["compression"],
    headers: {
      ...parseKeyPairsIntoRecord(variables.OTEL_EXPORTER_OTLP_HEADERS),
      ...parseKeyPairsIntoRecord(variables.OTEL_EXPORTER_OTLP_METRICS_HEADERS),
    },
    httpAgentOptions: {
      ca: await pemFile(variables, "CERTIFICATE"),
      cert: await pemFile(variables, "CLIENT_CERTIFICATE"),
      key: await pemFile(variables, "CLIENT_KEY"),
    },
  };
}

/** The SDK would add the headers in `process.env`, which may hold a key for another collector. */
function exporterFor({ protocol }: Collector, options: ExporterOptions): PushMetricExporter {
  const { env } = process;
  process.env = {};
  try {
    return protocol === "http/json" ? new JsonExporter(options) : new ProtobufExporter(options);
  } finally {
    process.env = env;
  }
}

/** Only a code, where there is one: the collector's own words could repeat a key. */
function causeOf(error: (Error & { code?: string | number }) | undefined): string {
  return typeof error?.code === "number"
    ? `HTTP ${error.code}`
    : (error?.code ?? `${error?.message}`);
}

/** The SDK itself tells nobody of a failed export. */
function failureTeller({ url }: Collector, problems: Problems): (result: ExportResult) => void {
  let failuresLeft = 1;
  return ({ code, error }) => {
    if (code === ExportResultCode.SUCCESS) {
      failuresLeft = FAILURES_BEFORE_NOTICE;
      problems.set("collector", undefined);
    } else if (--failuresLeft <= 0) {
      problems.set(
        "collector",
        `The collector at ${url.origin} takes no metrics (${causeOf(error)}). Start it, or correct its OTEL_EXPORTER_OTLP_* variables; the counters then catch up.`,
      );
    }
  };
}

/** Pushes at each interval and when closed, beside the plugins' work, so that nothing waits for it. */
export async function push(collector: Collector, supplies: Supplies): Promise<Close> {
  const { ctx, readings, problems } = supplies;
  const options = await exporterOptions(collector, ctx.secrets);
  const instanceId = await ctx.state.update((state) => {
    state.id ??= randomUUID();
    return state.id;
  });
  const tell = failureTeller(collector, problems);
  let current = exporterFor(collector, options);
  const exporter: PushMetricExporter = {
    export: (metrics, done) =>
      current.export(metrics, (result) => {
        tell(result);
        done(result);
      }),
    forceFlush: () => current.forceFlush(),
    shutdown: () => current.shutdown(),
  };
  const reader = new PeriodicExportingMetricReader({
    exporter,
    exportIntervalMillis: collector.intervalMs,
    // A store's instances share their resource, and a series may have only one writer.
    metricProducers: [producerOf(ctx, readings, { "hermes.sender": readings.publisher })],
  });
  const provider = providerFor(ctx, reader, instanceId);
  return async () => {
    const timeoutMillis = Math.min(collector.timeoutMs, LAST_EXPORT_MS);
    current = exporterFor(collector, { ...options, timeoutMillis });
    const late = sleep(2 * LAST_EXPORT_MS, undefined, { ref: false });
    await Promise.race([provider.shutdown(), late]);
  };
}
