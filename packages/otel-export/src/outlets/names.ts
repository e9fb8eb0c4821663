// The names are those of OpenTelemetry's GenAI conventions, where these have one.

import type { Metric, Role, Unit } from "@hermes/plugin-sdk/ledger";
import type { Attributes } from "@opentelemetry/api";
import type { Reading } from "../counting/read-ledger.ts";

export interface Naming {
  name: string;
  unit: string;
  description: string;
}

/** A name ends in its unit, so that it is the same in Prometheus whether scraped or pushed. */
const UNITS: Partial<Record<Unit, { suffix: string; unit: string }>> = {
  seconds: { suffix: "_seconds", unit: "s" },
  time: { suffix: "_timestamp_seconds", unit: "s" },
  bytes: { suffix: "_bytes", unit: "By" },
  percent: { suffix: "_percent", unit: "%" },
  usd: { suffix: "_usd", unit: "{USD}" },
};

const tokens = (kind: string, description: string): Naming => ({
  name: `gen_ai.client.inference.usage.${kind}`,
  unit: "{token}",
  description,
});

export const TOKEN_COUNTERS: Partial<Record<Role, Naming>> = {
  input_tokens: tokens("input_tokens", "Tokens sent, cached ones included"),
  output_tokens: tokens("output_tokens", "Tokens received"),
  cache_read_tokens: tokens("cache_read.input_tokens", "Tokens read from the cache"),
  cache_write_tokens: tokens("cache_write.input_tokens", "Tokens written to the cache"),
};

/** What the conventions had before those counters, and what many dashboards still read. */
export const TOKEN_HISTOGRAM: Naming = {
  name: "gen_ai.client.token.usage",
  unit: "{token}",
  description: "Tokens sent and received",
};

const ATTRIBUTES = new Map([
  ["model", "gen_ai.request.model"],
  ["provider", "gen_ai.provider.name"],
  ["tool", "gen_ai.tool.name"],
]);

const snakeCase = (word: string): string => word.toLowerCase().replace(/[^a-z0-9]+/g, "_");

/** A metric with a role has one name in every ledger, so that a dashboard need know no plugin. */
export function namingOf(ledger: string, metric: Metric, isGauge: boolean): Naming {
  const { suffix = "", unit = "" } = UNITS[metric.unit] ?? {};
  const word = metric.role ?? metric.key;
  const family = `hermes.${metric.role ? "model" : snakeCase(ledger)}${isGauge ? ".last_hour" : ""}`;
  return {
    name: `${family}.${word}${word.endsWith(suffix) ? "" : suffix}`,
    unit,
    description: metric.meaning,
  };
}

export function attributesOf(reading: Reading, labels: readonly string[]): Attributes {
  const countsErrors = reading.counters.some(({ role }) => role === "errors");
  const attributes: Attributes = { "hermes.ledger": reading.ledger };
  for (const [index, dimension] of reading.dimensions.entries()) {
    const name = countsErrors && dimension === "reason" ? "error.type" : ATTRIBUTES.get(dimension);
    attributes[name ?? `hermes.${snakeCase(dimension)}`] = labels[index];
  }
  return attributes;
}
