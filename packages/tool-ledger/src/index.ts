import { type BaseContext, definePlugin, perLoad } from "@hermes/plugin-sdk";
import { withLedger } from "@hermes/plugin-sdk/ledger";
import { ledger } from "./ledger.ts";
import { READS, Recorder } from "./recorder.ts";
import type { Step } from "./row.ts";
import { turn } from "./turn-command.ts";

const recorderOf = perLoad(() => new Recorder());

function record(ctx: BaseContext, step: Step | undefined): Promise<void> | undefined {
  return step && ledger.append(ctx, step);
}

export default withLedger(
  definePlugin({
    name: "tool-ledger",
    description: "Records tool calls, and shows where the time of a turn went",
    privacy: {
      stores: [
        "One row per step of a turn: its time and length, the name of the tool, model or approval rule, its outcome, the platform, and hashed ids of the session, turn and person. No arguments, results or message text.",
        "An owner sees everyone's turns, a guest only their own.",
      ],
      sends: ["Nothing: it only answers its commands."],
    },
    needs: ["ledgers"],
    hooks: {
      pre_llm_call: {
        reads: READS.pre_llm_call,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).turnBegan(event)),
      },
      post_api_request: {
        reads: READS.post_api_request,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).modelAnswered(event, ctx)),
      },
      api_request_error: {
        reads: READS.api_request_error,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).modelFailed(event, ctx)),
      },
      post_auxiliary_call: {
        reads: READS.post_auxiliary_call,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).sideCallEnded(event)),
      },
      post_tool_call: {
        reads: READS.post_tool_call,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).toolEnded(event)),
      },
      pre_approval_request: {
        reads: READS.pre_approval_request,
        handle: (event, ctx) => recorderOf(ctx).approvalAsked(event, ctx),
      },
      post_approval_response: {
        reads: READS.post_approval_response,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).approvalAnswered(event, ctx)),
      },
      subagent_start: {
        reads: READS.subagent_start,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).subagentBegan(event, ctx)),
      },
      subagent_stop: {
        reads: READS.subagent_stop,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).subagentEnded(event, ctx)),
      },
      on_session_end: {
        reads: READS.on_session_end,
        handle: (event, ctx) => record(ctx, recorderOf(ctx).turnEnded(event)),
      },
    },
    commands: { turn },
  }),
  ledger,
);
