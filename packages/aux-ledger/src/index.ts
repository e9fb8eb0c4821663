import { count, counted, defineLedger, field, formats, sum } from "@hermes/plugin-sdk/ledger";

type Input = Record<"input_tokens" | "cache_read_tokens" | "cache_write_tokens", number>;

const inputOf = (row: Input): number =>
  row.input_tokens + row.cache_read_tokens + row.cache_write_tokens;

export default defineLedger({
  name: "aux-ledger",
  description: "Records the tokens and time of side calls such as titles and compression",
  privacy: {
    stores: [
      "One row per attempt: time, session id, task, model, token counts, duration, error type and a hashed id. No prompt, response or error message.",
    ],
  },
  command: "aux",
  file: "calls.jsonl",
  title: "Auxiliary LLM calls",
  noun: "call",
  row: {
    session_id: field.text(200),
    aux_task: field.text(200, "unknown"),
    provider: field.text(200),
    model: field.text(200),
    response_model: field.text(200),
    retry_count: field.count(),
    streaming: field.flag(),
    duration_s: field.seconds(),
    error_type: field.text(200, null),
    has_usage: field.flag(),
    input_tokens: field.count(),
    output_tokens: field.count(),
    cache_read_tokens: field.count(),
    cache_write_tokens: field.count(),
    reasoning_tokens: field.count(),
    call: field.id(),
  },
  record: {
    post_auxiliary_call: {
      reads: [
        "api_request_id",
        "started_at",
        "ended_at",
        "session_id",
        "aux_task",
        "provider",
        "model",
        "response_model",
        "retry_count",
        "streaming",
        "api_duration",
        "error_type",
        "usage",
      ],
      row: ({ usage, ...event }) => ({
        ...event,
        ...usage,
        ts: event.ended_at,
        duration_s: event.api_duration,
        has_usage: usage !== undefined,
        // Retries share the request's id, but differ in their count or their times.
        call: [event.api_request_id, event, usage],
      }),
    },
  },
  session: "session_id",
  groups: {
    tasks: { by: (row) => row.aux_task, unlisted: true },
    models: "model",
    providers: "provider",
  },
  metrics: {
    calls: { of: count(), meaning: "Attempts at a side call" },
    failed: { of: count("error_type"), meaning: "Attempts that failed", failuresOf: "calls" },
    input: { of: sum(inputOf, formats.thousands), meaning: "Tokens sent, cached ones included" },
    output: { of: sum("output_tokens", formats.thousands), meaning: "Tokens received" },
    time: { of: sum("duration_s", formats.duration), meaning: "Time spent on side calls" },
  },
  headline: ["calls", "time"],
  // A ledger of all model calls counts these too.
  perModel: [],
  order: [sum((row) => inputOf(row) + row.output_tokens)],
  total: "always",
  footer: {
    count: (row) => !row.has_usage,
    text: (calls) =>
      calls > 0
        ? `${counted(calls, "call")} came without token counts, as streamed and failed calls do.`
        : undefined,
  },
  recentHeadline: ["task", "time", "result"],
  recent: {
    task: "aux_task",
    model: "model",
    input: { value: inputOf, format: formats.thousands },
    output: { value: "output_tokens", format: formats.thousands },
    time: { value: "duration_s", format: formats.duration },
    result: (row) => row.error_type ?? "ok",
  },
});
