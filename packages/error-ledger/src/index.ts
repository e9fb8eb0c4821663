import { count, defineLedger, field, top } from "@hermes/plugin-sdk/ledger";

function httpStatus(code: number | string | undefined): number | undefined {
  const status =
    typeof code === "string" && !/^\s*\d+\s*$/.test(code) ? 0 : Math.trunc(Number(code));
  return status >= 100 && status <= 599 ? status : undefined;
}

const wholeStatus = ({ status }: { status: number | null }): number | null =>
  Number.isInteger(status) ? status : null;

export default defineLedger({
  name: "error-ledger",
  description: "Records failed model calls by model, provider and reason",
  privacy: {
    stores: [
      "One row per failed attempt: time, session id, model, provider, status, reason, error type and a hashed id. No error message or prompt.",
    ],
  },
  command: "errors",
  file: "errors.jsonl",
  title: "Provider errors",
  noun: "error",
  row: {
    session_id: field.text(200),
    platform: field.text(60),
    provider: field.text(200, "unknown"),
    model: field.text(200, "unknown"),
    api_mode: field.text(60),
    status: field.optionalCount(),
    reason: field.text(60, "unknown"),
    error_type: field.text(80),
    retryable: field.optionalFlag(),
    retry_count: field.count(),
    duration_s: field.seconds(),
    call: field.id(),
  },
  record: {
    api_request_error: {
      reads: [
        "api_request_id",
        "started_at",
        "ended_at",
        "session_id",
        "platform",
        "provider",
        "model",
        "api_mode",
        "status_code",
        "reason",
        "error.type",
        "retryable",
        "retry_count",
        "api_duration",
      ],
      row: (event) => ({
        ...event,
        ts: event.ended_at,
        status: httpStatus(event.status_code),
        error_type: event.error?.type,
        duration_s: event.api_duration,
        // Retries share the request's id, but differ in their count or their times.
        call: [event.api_request_id, event],
      }),
    },
  },
  session: "session_id",
  groups: {
    models: "model",
    providers: "provider",
    reasons: {
      by: "reason",
      summary: ["errors", "retryable", { "top model": top("model") }, "top_status"],
    },
  },
  metrics: {
    errors: { of: count(), meaning: "Failed attempts at a main-loop call", role: "errors" },
    retryable: { of: count("retryable"), meaning: "Failures that a retry could mend" },
    top_reason: { of: top("reason"), meaning: "The commonest reason" },
    top_status: { of: top(wholeStatus), meaning: "The commonest HTTP status" },
  },
  headline: ["errors"],
  perModel: ["errors"],
  footer: "Each error is one failed attempt; a retry may have saved the turn.",
  recentHeadline: ["model", "reason", "status"],
  recent: {
    model: "model",
    provider: "provider",
    reason: "reason",
    status: wholeStatus,
    retryable: "retryable",
  },
});
