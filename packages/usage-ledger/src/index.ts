import { definePlugin, perLoad } from "@hermes/plugin-sdk";
import { withLedger } from "@hermes/plugin-sdk/ledger";
import { state, type UsageContext } from "./budget-state.ts";
import { noteDelivery } from "./budget-warnings.ts";
import { AUXILIARY_READS, type Call, Calls, MAIN_READS, TURN_READS } from "./calls.ts";
import { CHECK_READS, checkCaps } from "./caps/enforce.ts";
import { capsAsLimits } from "./caps/limits.ts";
import { capProblems } from "./caps/rules.ts";
import { CAPS_DOCUMENT } from "./caps/sums.ts";
import { spend } from "./command.ts";
import { runCli } from "./history/cli.ts";
import { importOnce } from "./history/import.ts";
import { IMPORT_FILES } from "./history/progress.ts";
import { catchUpSoon } from "./history/side-calls.ts";
import { ledger } from "./ledger.ts";
import { record } from "./record.ts";
import { settings } from "./settings.ts";

const callsIn = perLoad((ctx: UsageContext) => new Calls(ctx.settings));

function note(ctx: UsageContext, call: Call | undefined): Promise<void> | undefined {
  if (!call) return undefined;
  void importOnce(ctx);
  catchUpSoon(ctx);
  return record(ctx, call);
}

export default withLedger(
  definePlugin({
    name: "usage-ledger",
    description:
      "Tokens and estimated cost of model calls, whose they are, and caps that stop them",
    privacy: {
      stores: [
        "One row per model call: time, platform, task, provider, model, token counts and the turn's skills. No prompt, response or address.",
        "In each row, whose call it was: hashed ids of the session, turn, person, chat and scheduled job, and the last three's names or plain ids, unless names is false. An owner sees everyone's spending, a guest only their own.",
        "On its first start it copies earlier usage from Hermes' state.db, which it only reads: one row per session, model and task. Where Hermes reports no side calls, it goes on copying those.",
        "With a budget: the running sums, the warnings sent, and, where the host names no owners, the id of the last direct chat.",
        "With caps: what each person, chat, job or session has used in the current period, with its name. /spend clear keeps those amounts.",
      ],
      sends: [
        "With a budget: a chat message at 80%, at 100% and at each doubling, to an owner or to warn_to. Prices are read offline.",
        "With caps: one there when a cap is reached, naming the top spenders.",
      ],
    },
    needs: ["send", "usage", "profiles"],
    files: [...IMPORT_FILES, `${CAPS_DOCUMENT}.json`],
    documents: [CAPS_DOCUMENT],
    settings,
    checkSettings: ({ caps }) => capProblems(caps),
    state,
    hooks: {
      post_api_request: {
        reads: MAIN_READS,
        handle: (event, ctx) => note(ctx, callsIn(ctx).main(event)),
      },
      post_auxiliary_call: {
        reads: AUXILIARY_READS,
        handle: (event, ctx) => note(ctx, callsIn(ctx).auxiliary(event)),
      },
      pre_llm_call: {
        reads: TURN_READS,
        handle: (event, ctx) => note(ctx, callsIn(ctx).uncounted(event)),
      },
      on_session_end: {
        reads: TURN_READS,
        handle: (event, ctx) => note(ctx, callsIn(ctx).uncounted(event)),
      },
      post_tool_call: {
        tools: ["skill_view"],
        reads: ["args", "status", "caller.root_turn_id"],
        handle({ args, status = "ok", caller }, ctx) {
          if (status === "ok") callsIn(ctx).skills.add(caller, args?.name);
        },
      },
    },
    decisions: {
      llm_execution: {
        reads: CHECK_READS,
        onlyWith: "caps",
        // A new cap's first check reads its period's rows.
        deadlineMs: 15_000,
        gate: {
          onlyWith: "caps_fail_closed",
          message:
            "I have stopped, because the spending caps cannot be checked right now. An owner can run hermes-plugins doctor to see why.",
        },
        decide: checkCaps,
      },
    },
    start(ctx) {
      // Elsewhere a call or /spend starts it, so that merely loading the plugin writes nothing.
      if (ctx.host.has("resident")) void importOnce(ctx);
    },
    cli: { description: "Import earlier usage", run: runCli },
    delivered: (delivery, ctx) => noteDelivery(ctx, delivery),
    commands: { spend },
  }),
  { ...ledger, limits: capsAsLimits },
);
