import { definePlugin, perLoad } from "@hermes/plugin-sdk";
import { withLedger } from "@hermes/plugin-sdk/ledger";
import { Budgets } from "./budget.ts";
import { hasBudget, state, type UsageContext } from "./budget-state.ts";
import { noteDelivery } from "./budget-warnings.ts";
import { AUXILIARY_READS, type Call, Calls, MAIN_READS, TURN_READS } from "./calls.ts";
import { runCli } from "./history/cli.ts";
import { IMPORT_FILES, importOnce, withoutReimport } from "./history/import.ts";
import { ledger } from "./ledger.ts";
import { settings } from "./settings.ts";

const memoryOf = perLoad((ctx: UsageContext) => ({
  calls: new Calls(ctx.settings),
  budgets: new Budgets(),
}));

function record(ctx: UsageContext, call: Call | undefined): Promise<void> | undefined {
  if (!call) return undefined;
  void importOnce(ctx);
  return hasBudget(ctx.settings)
    ? memoryOf(ctx).budgets.record(ctx, call)
    : ledger.append(ctx, call);
}

const spend = ledger.slashCommand("Tokens and estimated cost of model calls");

export default withLedger(
  definePlugin({
    name: "usage-ledger",
    description: "Tokens and estimated cost of model calls, with budget warnings",
    privacy: {
      stores: [
        "One row per model call: time, platform, task, provider, model, token counts and the turn's skills. No prompt, response or address.",
        "In each row, whose call it was: hashed ids of the session, turn, person, chat and scheduled job, and the last three's names or plain ids, unless names is false. An owner sees everyone's spending, a guest only their own.",
        "On its first start it copies earlier usage from Hermes' state.db, which it only reads: one row per session, model and task.",
        "With a budget: the running sums, the warnings sent, and, where the host names no owners, the id of the last direct chat.",
      ],
      sends: [
        "With a budget: a chat message at 80% and one at 100%, to an owner or to warn_to. Prices are read offline.",
      ],
    },
    needs: ["send", "usage"],
    files: IMPORT_FILES,
    settings,
    state,
    hooks: {
      post_api_request: {
        reads: MAIN_READS,
        handle: (event, ctx) => record(ctx, memoryOf(ctx).calls.main(event)),
      },
      post_auxiliary_call: {
        reads: AUXILIARY_READS,
        handle: (event, ctx) => record(ctx, memoryOf(ctx).calls.auxiliary(event)),
      },
      pre_llm_call: {
        reads: TURN_READS,
        handle: (event, ctx) => record(ctx, memoryOf(ctx).calls.uncounted(event)),
      },
      on_session_end: {
        reads: TURN_READS,
        handle: (event, ctx) => record(ctx, memoryOf(ctx).calls.uncounted(event)),
      },
      post_tool_call: {
        tools: ["skill_view"],
        reads: ["args", "status", "caller.root_turn_id"],
        handle({ args, status = "ok", caller }, ctx) {
          if (status === "ok") memoryOf(ctx).calls.skills.add(caller, args?.name);
        },
      },
    },
    start(ctx) {
      // Elsewhere a call or /spend starts it, so that merely loading the plugin writes nothing.
      if (ctx.host.has("resident")) void importOnce(ctx);
    },
    cli: { description: "Import earlier usage", run: runCli },
    delivered: (delivery, ctx) => noteDelivery(ctx, delivery),
    commands: {
      spend: {
        ...spend,
        async run(args, ctx) {
          await importOnce(ctx);
          if (!/(?:^|\s)clear(?:\s|$)/i.test(args)) return spend.run(args, ctx);
          const reply = await withoutReimport(ctx, async () => spend.run(args, ctx));
          if ((await ctx.state.read()).totals) {
            await ctx.state.update((stored) => {
              stored.totals = undefined;
              stored.lastDirectChat = undefined;
            });
          }
          return reply;
        },
      },
    },
  }),
  ledger,
);
