import { count, counted, defineLedger, field, formats, sum } from "@hermes/plugin-sdk/ledger";

type Input = Record<"input_tokens" | "cache_read_tokens" | "cache_write_tokens", number>;

const inputOf = (row: Input): number =>
  row.input_tokens + row.cache_read_tokens + row.cache_write_tokens;

export default defineLedger({
  name: "aux-ledger",
  description: "Records the tokens and time of side calls such as titles and compression",
  privacy: {
    stores: [
      "One row per attempt: time, session id, task, model, token counts, duration and error type. No prompt, response or error message.",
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
  },
  record: {
    post_auxiliary_call: {
      reads: [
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
      }),
    },
  },
  session: "session_id",
  groups: {
    tasks: { by: (row) => row.aux_task, unlisted: true },
    models: "model",
    providers: "provider",
  },
  summary: {
    calls: count(),
    failed: count((row) => row.error_type),
    input: sum(inputOf, formats.thousands),
    output: sum((row) => row.output_tokens, formats.thousands),
    time: sum((row) => row.duration_s, formats.duration),
  },
  order: [sum((row) => inputOf(row) + row.output_tokens)],
  total: "always",
  footer: {
    count: (row) => !row.has_usage,
    text: (calls) =>
      calls > 0
        ? `${counted(calls, "call")} came without token counts, as streamed and failed calls do.`
        : undefined,
  },
  recent: {
    task: "aux_task",
    model: "model",
    input: { value: inputOf, format: formats.thousands },
    output: { value: "output_tokens", format: formats.thousands },
    time: { value: "duration_s", format: formats.duration },
    result: (row) => row.error_type ?? "ok",
  },
});
