import {
  count,
  createStopwatch,
  defineLedger,
  field,
  formats,
  median,
} from "@hermes/plugin-sdk/ledger";

const PROMPT = ["surface", "pattern_key", "session_key", "tool_call_id", "coalesced"] as const;

interface Prompt {
  surface?: string;
  pattern_key?: string;
  session_key?: string;
  tool_call_id?: string;
  coalesced?: boolean;
}

const waits = createStopwatch();

/** What a request and its answer share, and what tells apart like requests that wait together. */
function identify(prompt: Prompt): [key: string, tag: string] {
  const {
    surface = "",
    pattern_key = "",
    session_key = "",
    tool_call_id = "",
    coalesced = false,
  } = prompt;
  return [JSON.stringify([surface, pattern_key, session_key]), `${tool_call_id}:${coalesced}`];
}

function outcomeOf(choice = ""): string {
  if (["once", "session", "always", "smart_approve"].includes(choice)) return "approved";
  if (["deny", "smart_deny"].includes(choice)) return "denied";
  const isUnanswered = ["timeout", "cancelled", "notify_failed"].includes(choice);
  return isUnanswered || choice.startsWith("transport_") ? "unanswered" : "other";
}

export default defineLedger({
  name: "approval-ledger",
  description: "Records approval prompts, their answers and how long they waited",
  privacy: {
    stores: [
      "One row per approval: time, session id, the rule that matched, the answer, the wait and a hashed id. No command or description.",
    ],
  },
  command: "approval-log",
  file: "approvals.jsonl",
  title: "Approvals",
  noun: "decision",
  row: {
    session_id: field.text(200),
    surface: field.text(80, "unknown"),
    pattern: field.text(80, "unknown"),
    choice: field.text(40, "unknown"),
    outcome: field.text(40, "other"),
    decided_by: field.text(40),
    coalesced: field.flag(),
    wait_s: field.optionalSeconds(),
    call: field.id(),
  },
  record: {
    pre_approval_request: {
      reads: PROMPT,
      row: (event, ctx) => waits.start(ctx, ...identify(event)),
    },
    post_approval_response: {
      reads: [...PROMPT, "session_id", "turn_id", "command_chars", "choice", "decided_by"],
      row: (event, ctx) => ({
        ...event,
        pattern: event.pattern_key,
        outcome: outcomeOf(event.choice),
        wait_s: waits.stop(ctx, ...identify(event)),
        // One tool call can raise several prompts.
        call: [
          event.tool_call_id,
          event.turn_id,
          identify(event),
          event.command_chars,
          event.choice,
        ],
      }),
    },
  },
  session: "session_id",
  groups: { patterns: "pattern", surfaces: "surface" },
  metrics: {
    asked: { of: count(), meaning: "Approval prompts" },
    approved: { of: count((row) => row.outcome === "approved"), meaning: "Prompts approved" },
    denied: { of: count((row) => row.outcome === "denied"), meaning: "Prompts denied" },
    unanswered: { of: count((row) => row.outcome === "unanswered"), meaning: "Prompts unanswered" },
    median_wait: {
      of: median((row) => {
        const isAnswered = row.outcome === "approved" || row.outcome === "denied";
        return isAnswered && !row.decided_by ? row.wait_s : null;
      }, formats.wait),
      meaning: "How long a person took to answer",
    },
  },
  headline: ["asked", "median_wait"],
  footer: {
    count: (row) => row.decided_by,
    text: (automatic) =>
      automatic > 0
        ? `Automatic verdicts (${automatic}) count as approved or denied, but not in the median wait.`
        : "Unanswered means that the prompt timed out, was cancelled or never arrived.",
  },
  recentHeadline: ["pattern", "answer", "wait"],
  recent: {
    pattern: "pattern",
    surface: "surface",
    answer: "choice",
    wait: { value: "wait_s", format: formats.wait },
  },
});
