import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import type { Settings } from "./settings.ts";
import type { OtlpOption, VariableName, Variables } from "./variables.ts";

const STANDARD_PROMETHEUS_PORT = 9464;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const EXPORTERS = ["otlp", "prometheus", "none"];

export interface Collector {
  url: URL;
  protocol: string;
  compression: string;
  intervalMs: number;
  timeoutMs: number;
}

export interface Listener {
  host: string;
  port: number;
}

/** Where metrics go. A destination with a mistake in it is left out. */
export interface Destinations {
  otlp?: Collector | undefined;
  prometheus?: Listener | undefined;
  /** The variable with which the user turned everything off. */
  turnedOffBy?: VariableName;
  mistakes: string[];
}

export function otlpVariable(variables: Variables, option: OtlpOption): VariableName {
  const specific = `OTEL_EXPORTER_OTLP_METRICS_${option}` as const;
  return variables[specific] ? specific : `OTEL_EXPORTER_OTLP_${option}`;
}

/** It quotes no value, since one can hold a key. */
function mistake(name: VariableName, rule: string): PluginError {
  return new PluginError("invalid_settings", `${name} must be ${rule}`);
}

/** The first choice is the default. */
function oneOf(variables: Variables, name: VariableName, choices: string[]): string {
  const value = variables[name]?.trim().toLowerCase() || choices[0] || "";
  if (choices.includes(value)) return value;
  throw mistake(name, choices.join(" or "));
}

function wholeNumber(variables: Variables, name: VariableName, most: number): number | undefined {
  if (!variables[name]) return undefined;
  const value = Number(variables[name]);
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw mistake(name, `a whole number from 1 to ${most}`);
}

function collectorUrl(variables: Variables): URL {
  const name = otlpVariable(variables, "ENDPOINT");
  const url = URL.parse(variables[name] ?? "");
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw mistake(name, "the collector's address, starting with http:// or https://");
  }
  if (name === "OTEL_EXPORTER_OTLP_ENDPOINT") {
    url.pathname = `${url.pathname.replace(/\/$/, "")}/v1/metrics`;
  }
  return url;
}

function collector(variables: Variables): Collector {
  const named = (option: OtlpOption): VariableName => otlpVariable(variables, option);
  oneOf(variables, "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", ["cumulative"]);
  return {
    url: collectorUrl(variables),
    protocol: oneOf(variables, named("PROTOCOL"), ["http/protobuf", "http/json"]),
    compression: oneOf(variables, named("COMPRESSION"), ["none", "gzip"]),
    intervalMs: wholeNumber(variables, "OTEL_METRIC_EXPORT_INTERVAL", LONGEST_TIMER_MS) ?? 60_000,
    timeoutMs: wholeNumber(variables, named("TIMEOUT"), LONGEST_TIMER_MS) ?? 10_000,
  };
}

function listener(variables: Variables, { prometheus_port }: Settings): Listener {
  const host = oneOf(variables, "OTEL_EXPORTER_PROMETHEUS_HOST", ["127.0.0.1", "localhost", "::1"]);
  const port = prometheus_port ?? wholeNumber(variables, "OTEL_EXPORTER_PROMETHEUS_PORT", 65_535);
  return {
    host: host === "localhost" ? "127.0.0.1" : host,
    port: port ?? STANDARD_PROMETHEUS_PORT,
  };
}

/** Nothing is sent to an address that the user has not named. */
export function readDestinations(variables: Variables, settings: Settings): Destinations {
  if (variables.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") {
    return { turnedOffBy: "OTEL_SDK_DISABLED", mistakes: [] };
  }
  const chosen: string[] | undefined =
    variables.OTEL_METRICS_EXPORTER?.toLowerCase().match(/[^\s,]+/g) ?? undefined;
  if (chosen?.includes("none")) return { turnedOffBy: "OTEL_METRICS_EXPORTER", mistakes: [] };

  const mistakes: string[] = [];
  if (chosen?.some((name) => !EXPORTERS.includes(name))) {
    mistakes.push("OTEL_METRICS_EXPORTER may list only otlp and prometheus, or be none.");
  }
  function checked<T>(consequence: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      mistakes.push(`${consequence}: ${errorMessage(error)}.`);
      return undefined;
    }
  }
  const pushes = chosen?.includes("otlp") ?? variables[otlpVariable(variables, "ENDPOINT")];
  const listens =
    settings.prometheus_port ??
    chosen?.includes("prometheus") ??
    variables.OTEL_EXPORTER_PROMETHEUS_PORT;
  if (!pushes && !listens) {
    mistakes.push(
      "Nothing is sent anywhere, because no destination is set. Set OTEL_EXPORTER_OTLP_ENDPOINT, or the setting prometheus_port.",
    );
  }
  return {
    otlp: pushes ? checked("Nothing is sent by OTLP", () => collector(variables)) : undefined,
    prometheus: listens
      ? checked("Nothing is served to Prometheus", () => listener(variables, settings))
      : undefined,
    mistakes,
  };
}
