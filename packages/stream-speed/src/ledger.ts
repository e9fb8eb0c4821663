import {
  count,
  counted,
  createLedger,
  field,
  formats,
  median,
  percentile,
} from "@hermes/plugin-sdk/ledger";

/** Text that came in a shorter burst says nothing about speed. */
const SHORTEST_BURST_SECONDS = 0.05;

function rateOf(row: { chars: number; ttft_s: number | null; duration_s: number }): number | null {
  if (row.ttft_s === null || row.chars === 0) return null;
  const seconds = row.duration_s - row.ttft_s;
  return seconds < SHORTEST_BURST_SECONDS ? null : row.chars / seconds;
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
  },
  session: "session_id",
  groups: { models: "model", providers: "provider" },
  summary: {
    streams: count(),
    failed: count((row) => row.failed || !row.finished),
    "first text": median("ttft_s", formats.seconds),
    p90: percentile(90, "ttft_s", formats.seconds),
    "chars/s": median(rateOf, formats.whole),
  },
  total: "never",
  footer: {
    count: (row) => row.ttft_s === null,
    text: (silent) =>
      silent > 0
        ? `${counted(silent, "stream")} had no text to time, such as tool calls and early failures.`
        : undefined,
  },
  empty: "no streams recorded",
  recent: {
    model: "model",
    provider: "provider",
    "first text": { value: "ttft_s", format: formats.seconds },
    total: { value: "duration_s", format: formats.seconds },
    "chars/s": { value: rateOf, format: formats.whole },
    result: (row) => (row.failed ? "failed" : row.finished ? "ok" : "unfinished"),
  },
});
