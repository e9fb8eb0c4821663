import {
  count,
  counted,
  createLedger,
  field,
  formats,
  median,
  percentile,
} from "@hermes/plugin-sdk/ledger";
import { brokenStreamsOf } from "./broken-streams.ts";

/** Text that came in a shorter burst says nothing about speed. */
const SHORTEST_BURST_SECONDS = 0.05;

function rateOf(row: { chars: number; ttft_s: number | null; duration_s: number }): number | null {
  if (row.ttft_s === null || row.chars === 0) return null;
  const seconds = row.duration_s - row.ttft_s;
  return seconds < SHORTEST_BURST_SECONDS ? null : row.chars / seconds;
}

function resultOf(row: { stopped: boolean; failed: boolean; finished: boolean }): string {
  if (row.stopped) return "stopped";
  if (row.failed) return "failed";
  return row.finished ? "ok" : "unfinished";
}

export const streams = createLedger({
  command: "speed",
  file: "streams.jsonl",
  title: "Streaming speed",
  noun: "stream",
  hooks: ["on_stream_start", "on_stream_delta", "on_stream_end"],
  row: {
    session_id: field.text(200),
    iteration: field.count(),
    provider: field.text(200),
    model: field.text(200, "unknown"),
    surface: field.text(200),
    ttft_s: field.optionalSeconds(),
    duration_s: field.seconds(),
    chars: field.count(),
    finished: field.flag(),
    failed: field.flag(),
    stopped: { ...field.flag(), isSparse: true },
  },
  session: "session_id",
  groups: { models: "model", providers: "provider" },
  metrics: {
    streams: { of: count(), meaning: "Streamed replies" },
    failed: {
      of: count((row) => !row.stopped && (row.failed || !row.finished)),
      meaning: "Streams that broke off by themselves",
      failuresOf: "streams",
    },
    stopped: { of: count("stopped"), meaning: "Streams that a user stopped" },
    first_text: {
      of: median("ttft_s", formats.seconds),
      meaning: "The wait for the first text",
      role: "first_text",
    },
    first_text_p90: {
      of: percentile(90, "ttft_s", formats.seconds),
      meaning: "The wait for the first text, at the 90th percentile",
      heading: "p90",
    },
    chars_per_second: {
      of: median(rateOf, formats.whole),
      meaning: "Characters a second, from the first text on",
      heading: "chars/s",
      role: "text_speed",
    },
  },
  headline: ["streams", "first_text"],
  perModel: ["first_text", "chars_per_second"],
  summary: ["streams", "failed", "first_text", "first_text_p90", "chars_per_second"],
  total: "never",
  prepare: (ctx) => void brokenStreamsOf(ctx).settleAll(),
  footer: [
    {
      count: (row) => row.ttft_s === null,
      text: (silent) =>
        silent > 0
          ? `${counted(silent, "stream")} had no text to time, such as tool calls and early failures.`
          : undefined,
    },
    {
      count: (row) => row.stopped,
      text: (stopped) =>
        stopped > 0
          ? `Users stopped ${counted(stopped, "stream")}, which is no failure.`
          : undefined,
    },
  ],
  empty: "no streams recorded",
  recentHeadline: ["model", "first text", "result"],
  recent: {
    model: "model",
    provider: "provider",
    "first text": { value: "ttft_s", format: formats.seconds },
    total: { value: "duration_s", format: formats.seconds },
    "chars/s": { value: rateOf, format: formats.whole },
    result: resultOf,
  },
});
