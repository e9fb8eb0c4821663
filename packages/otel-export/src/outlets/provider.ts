import type { Attributes } from "@opentelemetry/api";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { emptyResource, resourceFromAttributes } from "@opentelemetry/resources";
import { MeterProvider, type MetricProducer, type MetricReader } from "@opentelemetry/sdk-metrics";
import type { Readings } from "../counting/readings.ts";
import type { ExportContext } from "../settings.ts";
import { metricData } from "./metric-data.ts";

const SCOPE = { name: "@hermes/otel-export" };

/** The figures come from stored rows, so they reach the SDK as a producer, not as instruments. */
export function producerOf(
  ctx: ExportContext,
  readings: Readings,
  sender: Attributes = {},
): MetricProducer {
  return {
    async collect() {
      const scopeMetrics = [
        { scope: SCOPE, metrics: metricData(await readings.take(), ctx.now(), sender) },
      ];
      return { resourceMetrics: { resource: emptyResource(), scopeMetrics }, errors: [] };
    },
  };
}

/** It is never made the global one, which belongs to the program around the plugins. */
export function providerFor(
  { secrets }: ExportContext,
  reader: MetricReader,
  instanceId?: string,
): MeterProvider {
  const resource = resourceFromAttributes({
    "service.name": "hermes-plugins",
    ...(instanceId && { "service.instance.id": instanceId }),
    ...parseKeyPairsIntoRecord(secrets.OTEL_RESOURCE_ATTRIBUTES),
    ...(secrets.OTEL_SERVICE_NAME && { "service.name": secrets.OTEL_SERVICE_NAME }),
  });
  return new MeterProvider({ resource, readers: [reader] });
}
