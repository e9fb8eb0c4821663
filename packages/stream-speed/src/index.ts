import { definePlugin, perLoad } from "@hermes/plugin-sdk";
import { withLedger } from "@hermes/plugin-sdk/ledger";
import { brokenStreamsOf } from "./broken-streams.ts";
import { streams } from "./ledger.ts";
import { StreamTracker } from "./tracker.ts";

const ABOUT = "Records time to first text and streaming speed by model";
const KEY = ["session_id", "turn_id", "iteration"] as const;

const trackerOf = perLoad(() => new StreamTracker());

function keyOf(event: { session_id?: string; turn_id?: string; iteration?: number }): string {
  return JSON.stringify([
    event.session_id ?? "",
    event.turn_id ?? "",
    Math.trunc(event.iteration ?? 0),
  ]);
}

const plugin = definePlugin({
  name: "stream-speed",
  description: ABOUT,
  privacy: {
    stores: [
      "One row per stream: time, session id, model, provider, timings and the number of characters. No text.",
    ],
    sends: ["Nothing: it only answers its command."],
  },
  hooks: {
    on_stream_start: {
      reads: KEY,
      handle: (event, ctx) => trackerOf(ctx).start(keyOf(event), ctx),
    },
    on_stream_delta: {
      reads: KEY,
      firstText: true,
      handle: (event, ctx) => trackerOf(ctx).text(keyOf(event), ctx),
    },
    on_stream_end: {
      reads: [
        ...KEY,
        "provider",
        "model",
        "surface",
        "final_text_chars",
        "finished",
        "error_chars",
        "interrupted",
      ],
      handle(event, ctx) {
        const { turn_id, error_chars, interrupted } = event;
        trackerOf(ctx).end(keyOf(event), !!event.final_text_chars, ctx, (timing) => {
          const record = (stopped: boolean): void =>
            void streams.append(ctx, {
              ...event,
              ttft_s: timing.firstTextSeconds,
              duration_s: timing.seconds,
              chars: event.final_text_chars,
              failed: !!error_chars && !stopped,
              stopped,
            });
          if (error_chars && turn_id && !interrupted)
            brokenStreamsOf(ctx).judge(turn_id, ctx, record);
          else record(!!interrupted);
        });
      },
    },
    pre_api_request: {
      reads: ["turn_id", "user_message_chars"],
      handle: ({ turn_id = "", user_message_chars = 0 }, ctx) =>
        brokenStreamsOf(ctx).requested(turn_id, user_message_chars, ctx),
    },
    on_session_end: {
      reads: ["turn_id", "interrupted"],
      handle: ({ turn_id = "", interrupted = false }, ctx) =>
        brokenStreamsOf(ctx).turnEnded(turn_id, interrupted, ctx),
    },
  },
  commands: { speed: streams.slashCommand(ABOUT) },
  stop(ctx) {
    trackerOf(ctx).closeAll();
    brokenStreamsOf(ctx).settleAll();
  },
});

export default withLedger(plugin, streams);
