import { once } from "node:events";
import { createServer } from "node:http";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import type { Listener } from "../destinations.ts";
import type { Close, Supplies } from "./outlet.ts";
import { producerOf, providerFor } from "./provider.ts";

/** Serves `/metrics`. The exporter's own server would let a scraper keep the process alive. */
export async function serve({ host, port }: Listener, { ctx, readings }: Supplies): Promise<Close> {
  const exporter = new PrometheusExporter({
    preventServerStart: true,
    withoutScopeInfo: true,
    metricProducers: [producerOf(ctx, readings)],
  });
  const provider = providerFor(ctx, exporter);
  const server = createServer((request, response) => {
    const [path] = (request.url ?? "").split("?");
    if (path === "/metrics") exporter.getMetricsRequestHandler(request, response);
    else response.writeHead(404).end("The metrics are at /metrics.\n");
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(port, host).unref(), "listening").catch((error) => {
    const cause = error.code === "EADDRINUSE" ? "is taken" : `is refused (${errorMessage(error)})`;
    throw new PluginError(
      "unavailable",
      `port ${port} ${cause}; give each home a prometheus_port of its own`,
    );
  });
  return async () => {
    server.close().closeAllConnections();
    await provider.shutdown();
  };
}
