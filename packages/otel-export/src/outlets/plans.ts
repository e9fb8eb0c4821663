// The OpenTelemetry SDK is loaded only by a process that opens an outlet.
import type { Collector, Listener } from "../destinations.ts";
import type { OutletPlan } from "./outlet.ts";

export function otlpPlan(collector: Collector): OutletPlan {
  return {
    outlet: "otlp",
    address: collector.url.origin,
    intervalSeconds: collector.intervalMs / 1000,
    failure: "Nothing is sent by OTLP",
    // Every instance sends the same series.
    handoverSeconds: 0,
    open: async (supplies) => (await import("./otlp.ts")).push(collector, supplies),
  };
}

export function prometheusPlan(listener: Listener): OutletPlan {
  return {
    outlet: "prometheus",
    address: String(listener.port),
    failure: "Nothing is served to Prometheus",
    // Prometheus counts a target's series until a scrape fails, by default within a minute.
    handoverSeconds: 60,
    open: async (supplies) => (await import("./prometheus.ts")).serve(listener, supplies),
  };
}
