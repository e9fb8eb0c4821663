import { inlineText, type OutputFormat } from "@hermes/plugin-sdk";
import { formats } from "@hermes/plugin-sdk/ledger";
import type { Destinations } from "./destinations.ts";
import type { ExportContext } from "./settings.ts";
import type { OutletName } from "./state.ts";

async function activityOf(ctx: ExportContext, outlet: OutletName): Promise<string> {
  const state = await ctx.state.read().catch(() => undefined);
  if (!state) return "Its counters cannot be read.";
  const claims = Object.entries(state[outlet]);
  if (claims.length === 0) return "No ledger has been read for it yet.";
  const readAt = Math.max(...claims.map(([, { tally }]) => tally.readAt));
  const names = claims.filter(([, { until }]) => until >= readAt).map(([ledger]) => ledger);
  return `Last read ${formats.age.text(readAt, ctx.now())}: ${names.join(", ")}.`;
}

/** The reply to `/otel`. It shows a collector's origin alone, since the rest can hold a key. */
export async function describeStatus(
  ctx: ExportContext & { format: OutputFormat },
  { otlp, prometheus, turnedOffBy, mistakes }: Destinations,
  problems: readonly string[],
): Promise<string> {
  const literal = (text: string): string => (ctx.format === "chat" ? inlineText(text, 600) : text);
  const lines = turnedOffBy
    ? [`Nothing is sent anywhere: ${literal(turnedOffBy)} turns it off.`]
    : [];
  if (otlp) {
    const where = `${literal(otlp.url.origin)} as ${otlp.protocol}, every ${otlp.intervalMs / 1000} s`;
    lines.push(`OTLP: ${where}. ${await activityOf(ctx, "otlp")}`);
  }
  if (prometheus) {
    const { host, port } = prometheus;
    const where = `http://${host.includes(":") ? `[${host}]` : host}:${port}/metrics`;
    lines.push(`Prometheus: ${literal(where)}. ${await activityOf(ctx, "prometheus")}`);
  }
  return [...lines, ...[...mistakes, ...problems].map(literal)].join("\n");
}
