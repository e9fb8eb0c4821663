import type { Role } from "@hermes/plugin-sdk/ledger";
import { type Attributes, ValueType } from "@opentelemetry/api";
import { millisToHrTime } from "@opentelemetry/core";
import {
  AggregationTemporality,
  type DataPoint,
  DataPointType,
  type Histogram,
  type MetricData,
} from "@opentelemetry/sdk-metrics";
import type { Reading } from "../counting/read-ledger.ts";
import type { Snapshot } from "../counting/readings.ts";
import type { Series } from "../state.ts";
import { attributesOf, type Naming, namingOf, TOKEN_COUNTERS, TOKEN_HISTOGRAM } from "./names.ts";

const CURRENT: Naming = {
  name: "hermes.export.current",
  unit: "",
  description: "1 if the figures were read just now, 0 if the store is slow or away",
};

const INCOMPLETE: Naming = {
  name: "hermes.export.incomplete",
  unit: "",
  description: "1 if a ledger cannot be read, or has lost rows",
};

const INPUT_ROLES: readonly Role[] = ["input_tokens", "cache_read_tokens", "cache_write_tokens"];

interface Point {
  naming: Naming;
  type: DataPointType;
  attributes: Attributes;
  value: number | Histogram;
  /** In epoch seconds. */
  startedAt?: number;
}

function gauge(naming: Naming, attributes: Attributes, value: number): Point {
  return { naming, type: DataPointType.GAUGE, attributes, value };
}

/** A ledger keeps sums, so the one bucket holds every call. */
function histogram(count: number, sum: number): Histogram {
  return { count, sum, buckets: { boundaries: [], counts: [count] } };
}

function* counterPoints(reading: Reading, { labels, counted }: Series): Generator<Point> {
  const attributes = attributesOf(reading, labels);
  const ofInference = { ...attributes, "gen_ai.operation.name": "chat" };
  const sumOf = (roles: readonly Role[]): number =>
    reading.counters
      .filter(({ role }) => role && roles.includes(role))
      .reduce((sum, { key }) => sum + (counted[key] ?? 0), 0);

  for (const metric of reading.counters) {
    const { key, role } = metric;
    const own = counted[key];
    if (own === undefined) continue;
    const naming = role && TOKEN_COUNTERS[role];
    const type = DataPointType.SUM;
    if (!naming) {
      yield { naming: namingOf(reading.ledger, metric, false), type, attributes, value: own };
      continue;
    }
    const value = role === "input_tokens" ? sumOf(INPUT_ROLES) : own;
    const ofCounter = { ...ofInference, "gen_ai.token.modality": "unknown" };
    yield { naming, type, attributes: ofCounter, value };
    if (role !== "input_tokens" && role !== "output_tokens") continue;
    yield {
      naming: TOKEN_HISTOGRAM,
      type: DataPointType.HISTOGRAM,
      attributes: { ...ofInference, "gen_ai.token.type": role.replace("_tokens", "") },
      value: histogram(sumOf(["calls"]), value),
    };
  }
}

function* ledgerPoints(reading: Reading): Generator<Point> {
  const { ledger, tally } = reading;
  for (const series of tally.series) {
    for (const point of counterPoints(reading, series)) {
      yield { ...point, startedAt: tally.startedAt };
    }
  }
  for (const { labels, figures } of reading.lastHour) {
    for (const metric of reading.gauges) {
      const value = figures[metric.key];
      if (value === undefined) continue;
      yield gauge(namingOf(ledger, metric, true), attributesOf(reading, labels), value);
    }
  }
  yield gauge(INCOMPLETE, { "hermes.ledger": ledger }, Number(reading.isIncomplete));
}

/** A snapshot in the SDK's terms. `now` is in epoch seconds. `sender` labels this instance's health. */
export function metricData(
  { readings, unread, isCurrent }: Snapshot,
  now: number,
  sender: Attributes,
): MetricData[] {
  const points = [
    ...readings.flatMap((reading) => [...ledgerPoints(reading)]),
    ...unread.map((ledger) => gauge(INCOMPLETE, { "hermes.ledger": ledger, ...sender }, 1)),
    gauge(CURRENT, sender, Number(isCurrent)),
  ];
  const byName = new Map<string, { dataPoints: DataPoint<Point["value"]>[] }>();
  for (const { naming, type, attributes, value, startedAt = now } of points) {
    const metric = byName.get(naming.name) ?? {
      descriptor: { ...naming, valueType: ValueType.DOUBLE },
      aggregationTemporality: AggregationTemporality.CUMULATIVE,
      dataPointType: type,
      isMonotonic: type === DataPointType.SUM,
      dataPoints: [] as DataPoint<Point["value"]>[],
    };
    byName.set(naming.name, metric);
    const startTime = millisToHrTime(startedAt * 1000);
    metric.dataPoints.push({ attributes, value, startTime, endTime: millisToHrTime(now * 1000) });
  }
  return [...byName.values()] as MetricData[];
}
