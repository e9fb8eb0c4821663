/** Each has a twin for metrics alone, such as `OTEL_EXPORTER_OTLP_METRICS_HEADERS`, which wins. */
const OTLP_OPTIONS = {
  ENDPOINT: "The collector to which metrics are sent",
  PROTOCOL: "http/protobuf or http/json",
  HEADERS: "Headers for the collector, such as its key",
  TIMEOUT: "Milliseconds to wait for the collector",
  COMPRESSION: "gzip or none",
  CERTIFICATE: "A PEM file with the authority that signed the collector's certificate",
  CLIENT_CERTIFICATE: "A PEM file with this client's certificate",
  CLIENT_KEY: "A PEM file with this client's key",
};

const OTHERS = {
  OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: "Only cumulative",
  OTEL_METRIC_EXPORT_INTERVAL: "Milliseconds between two exports",
  OTEL_EXPORTER_PROMETHEUS_PORT: "Stands in for prometheus_port",
  OTEL_EXPORTER_PROMETHEUS_HOST: "Only a loopback address",
  OTEL_METRICS_EXPORTER: "otlp, prometheus, both or none",
  OTEL_SERVICE_NAME: "The name under which metrics appear",
  OTEL_RESOURCE_ATTRIBUTES: "Attributes that go with every export",
  OTEL_SDK_DISABLED: "true turns everything off",
};

export type OtlpOption = keyof typeof OTLP_OPTIONS;
export type VariableName =
  `OTEL_EXPORTER_OTLP_${"" | "METRICS_"}${OtlpOption}` | keyof typeof OTHERS;
export type Variables = { readonly [Name in VariableName]?: string };

/** A host hands a plugin no variable but those that it declares as secrets. */
export const secrets = Object.fromEntries([
  ...Object.entries(OTLP_OPTIONS).flatMap(([option, description]) => [
    [`OTEL_EXPORTER_OTLP_${option}`, { description }],
    [`OTEL_EXPORTER_OTLP_METRICS_${option}`, { description: `${description}, for metrics alone` }],
  ]),
  ...Object.entries(OTHERS).map(([name, description]) => [name, { description }]),
]) as Record<VariableName, { description: string }>;
