import { definePlugin, perLoad } from "@hermes/plugin-sdk";
import { readDestinations } from "./destinations.ts";
import { Outlet } from "./outlets/outlet.ts";
import { otlpPlan, prometheusPlan } from "./outlets/plans.ts";
import { Problems } from "./problems.ts";
import { checkSettings, type ExportContext, settings } from "./settings.ts";
import { state } from "./state.ts";
import { describeStatus } from "./status.ts";
import { secrets } from "./variables.ts";

const memoryOf = perLoad((ctx: ExportContext) => {
  const destinations = readDestinations(ctx.secrets, ctx.settings);
  const { otlp, prometheus } = destinations;
  const problems = new Problems(ctx);
  const plans = [otlp && otlpPlan(otlp), prometheus && prometheusPlan(prometheus)];
  const outlets = plans.flatMap((plan) => (plan ? new Outlet(ctx, problems, plan) : []));
  return { destinations, problems, outlets };
});

export default definePlugin({
  name: "otel-export",
  description: "Publishes every ledger's metrics to OpenTelemetry or Prometheus",
  privacy: {
    stores: [
      "Each ledger's counters with their labels, and which instance publishes them, in plugin-state.json. Clearing a ledger keeps them.",
    ],
    sends: [
      "Nothing, until you name a destination.",
      "With OTEL_EXPORTER_OTLP_ENDPOINT or its METRICS twin: the figures of every installed ledger, everyone's added up, to that address, by default once a minute. They leave this machine if it is another's.",
      "With prometheus_port, or the variables that stand for it: the same to any program on this machine that asks 127.0.0.1 on that port, with no password.",
      "Figures are labelled with the names of ledgers, models, providers, platforms, surfaces, tasks and tools, with reasons and outcomes, and with what you add to labels. No message text, and no user, chat or session.",
    ],
  },
  needs: ["ledgers"],
  settings,
  checkSettings,
  state,
  secrets,
  hooks: {
    // Outside a gateway, Hermes starts a plugin only for an event.
    on_session_end: { reads: [], handle() {} },
  },
  commands: {
    otel: {
      description: "Show where metrics go, and what is wrong",
      ownerOnly: true,
      run(_args, ctx) {
        const { destinations, problems } = memoryOf(ctx);
        return describeStatus(ctx, destinations, problems.texts);
      },
    },
  },
  async start(ctx) {
    const { destinations, problems, outlets } = memoryOf(ctx);
    // Only a command line lends the configuration. A report or a replay must publish nothing.
    if (ctx.host.has("config")) return;
    ctx.notice("destinations", destinations.mistakes.join(" ") || undefined);
    if (!destinations.otlp) for (const key of ["otlp", "collector"]) problems.set(key, undefined);
    if (!destinations.prometheus) problems.set("prometheus", undefined);
    await Promise.all(outlets.map((outlet) => outlet.open()));
  },
  async stop(ctx) {
    await Promise.all(memoryOf(ctx).outlets.map((outlet) => outlet.close()));
  },
});
