import type { BaseContext, EventWith, HookName } from "@hermes/plugin-sdk";
import { createStopwatch } from "@hermes/plugin-sdk/ledger";
import { RecentMap } from "@hermes/plugin-sdk/turns";
import type { Step } from "./row.ts";

const TURN = [
  "session_id",
  "turn_id",
  "caller.platform",
  "caller.user_id",
  "caller.root_session_id",
  "caller.root_turn_id",
] as const;
const MODEL = [...TURN, "api_request_id", "model", "ended_at", "api_duration"] as const;
const PROMPT = ["surface", "pattern_key", "session_key", "tool_call_id"] as const;

export const READS = {
  pre_llm_call: [...TURN, "model", "parent_session_id", "user_input.is_automatic"],
  post_api_request: MODEL,
  api_request_error: [...MODEL, "status_code", "reason"],
  post_auxiliary_call: [...MODEL, "aux_task", "error_type"],
  post_tool_call: [...TURN, "tool_name", "tool_call_id", "duration_ms", "status", "error_type"],
  pre_approval_request: PROMPT,
  post_approval_response: [...PROMPT, "turn_id", "choice", "decided_by", "command_chars"],
  subagent_start: ["parent_turn_id", "child_session_id", "child_role"],
  subagent_stop: ["child_session_id", "child_status", "duration_ms"],
  on_session_end: [...TURN, "failed", "interrupted"],
} as const;

type Event<H extends keyof typeof READS & HookName> = EventWith<H, (typeof READS)[H][number]>;
type TurnEvent = EventWith<"on_session_end", (typeof TURN)[number]>;
type ModelEvent = Event<"post_api_request">;

interface RunningTurn {
  /** What all of its rows share. */
  whose: Pick<Step, "platform" | "session" | "turn" | "user" | "agent">;
  model?: string | undefined;
  lastAttempt?: { id: string | undefined; ended: number };
}

const MOST_RUNNING = 1000;
const APPROVING = ["once", "session", "always", "smart_approve"];
const DENYING = ["deny", "smart_deny"];
const STATUSES = new Map([
  ["ok", "ok"],
  ["completed", "ok"],
  ["blocked", "blocked"],
  ["cancelled", "stopped"],
  ["interrupted", "stopped"],
]);

const statusOf = (reported = "ok"): string => STATUSES.get(reported) ?? "failed";
const secondsIn = (ms: number | undefined): number | undefined => ms && ms / 1000;
const promptKey = ({ surface, pattern_key, session_key }: Event<"pre_approval_request">): string =>
  JSON.stringify([surface, pattern_key, session_key]);

function answerOf(choice = ""): string {
  if (APPROVING.includes(choice)) return "approved";
  return DENYING.includes(choice) ? "denied" : "unanswered";
}

/** Hermes calls every failure that a tool returns `tool_error`, which says nothing more. */
function causeOf({ status, error_type }: Event<"post_tool_call">): string | undefined {
  if (status === "timeout") return "timeout";
  return status === "error" && error_type !== "tool_error" ? error_type : undefined;
}

/** Turns hook events into steps. It remembers running turns, since some hooks name no caller. */
export class Recorder {
  readonly #turns = new RecentMap<string | undefined, RunningTurn>(MOST_RUNNING);
  readonly #subagents = new RecentMap<string | undefined, Step & { ts: number }>(MOST_RUNNING);
  /** By turn and tool call. */
  readonly #approvals = new RecentMap<string, { waited: number; answer: string }>(MOST_RUNNING);
  readonly #waits = createStopwatch();

  turnBegan(event: Event<"pre_llm_call">): Step | undefined {
    const turn = this.#turnOf(event);
    turn.model = event.model;
    if (turn.whose.agent || !turn.whose.turn) return undefined;
    // A background review runs in the session that it reviews.
    const isReview = !!event.session_id && event.parent_session_id === event.session_id;
    return { ...turn.whose, kind: "start", automatic: isReview || event.user_input?.is_automatic };
  }

  turnEnded(event: Event<"on_session_end">): Step | undefined {
    const { whose } = this.#turnOf(event);
    if (whose.agent || !whose.turn) return undefined;
    const status = event.interrupted ? "stopped" : event.failed ? "failed" : "ok";
    return { ...whose, kind: "end", status };
  }

  modelAnswered(event: ModelEvent, ctx: BaseContext): Step | undefined {
    const turn = this.#turnOf(event);
    const { api_request_id: id, ended_at: ended = ctx.at, api_duration: duration } = event;
    const earlier = id && turn.lastAttempt?.id === id ? turn.lastAttempt.ended : 0;
    turn.lastAttempt = { id, ended };
    turn.model = event.model ?? turn.model;
    if (!turn.whose.turn) return undefined;
    return {
      ...turn.whose,
      kind: "model",
      ts: ended,
      name: turn.model,
      // Hermes times a retry from the start of the first attempt.
      duration_s: duration && Math.min(duration, ended - earlier),
      call: [id, event.turn_id, ended],
    };
  }

  modelFailed(event: Event<"api_request_error">, ctx: BaseContext): Step | undefined {
    const step = this.modelAnswered(event, ctx);
    const detail = [event.status_code, event.reason].filter(Boolean).join(" ");
    return step && { ...step, status: "failed", detail };
  }

  sideCallEnded(event: Event<"post_auxiliary_call">): Step | undefined {
    const { whose } = this.#turnOf(event);
    if (!whose.turn) return undefined;
    return {
      ...whose,
      kind: "side",
      ts: event.ended_at,
      name: event.aux_task,
      status: event.error_type ? "failed" : "ok",
      detail: event.error_type,
      duration_s: event.api_duration,
      call: [event.api_request_id, event],
    };
  }

  toolEnded(event: Event<"post_tool_call">): Step {
    const { whose, model } = this.#turnOf(event);
    const key = `${event.turn_id} ${event.tool_call_id}`;
    const { waited, answer = "approved" } = this.#approvals.get(key) ?? {};
    this.#approvals.delete(key);
    // Hermes reports a command that was not approved as an error of the tool.
    const outcome =
      answer !== "approved" && event.status === "error"
        ? { status: "blocked", detail: answer }
        : { status: statusOf(event.status), detail: causeOf(event) };
    return {
      ...whose,
      ...outcome,
      kind: "tool",
      name: event.tool_name ?? "unknown",
      duration_s: secondsIn(event.duration_ms),
      waited_s: waited,
      model,
      // Some providers number their calls afresh in every reply.
      call: [event.tool_call_id, event, this.#turns.get(event.turn_id)?.lastAttempt],
    };
  }

  approvalAsked(event: Event<"pre_approval_request">, ctx: BaseContext): undefined {
    this.#waits.start(ctx, promptKey(event), event.tool_call_id);
  }

  approvalAnswered(event: Event<"post_approval_response">, ctx: BaseContext): Step | undefined {
    const seconds = this.#waits.stop(ctx, promptKey(event), event.tool_call_id);
    const answer = answerOf(event.choice);
    const key = `${event.turn_id} ${event.tool_call_id}`;
    const waited = (this.#approvals.get(key)?.waited ?? 0) + (seconds ?? 0);
    this.#approvals.set(key, { waited, answer });
    const whose = this.#turns.get(event.turn_id)?.whose;
    if (!whose) return undefined;
    return {
      ...whose,
      kind: "approval",
      name: event.pattern_key,
      status: answer === "approved" ? "ok" : "blocked",
      detail: event.decided_by ? `auto-${answer}` : answer,
      duration_s: seconds,
      // One tool call can raise several prompts.
      call: [event.tool_call_id, event],
    };
  }

  subagentBegan(event: Event<"subagent_start">, ctx: BaseContext): Step | undefined {
    const whose = this.#turns.get(event.parent_turn_id)?.whose;
    if (!whose) return undefined;
    const { child_session_id: child, child_role: name } = event;
    const step = { ...whose, kind: "subagent", ts: ctx.at, name, child, status: "unfinished" };
    this.#subagents.set(child, step);
    return step;
  }

  /** Hermes reports the subagents of a batch together, so the event's time is not their end. */
  subagentEnded(event: Event<"subagent_stop">, ctx: BaseContext): Step | undefined {
    const began = this.#subagents.get(event.child_session_id);
    if (!began) return undefined;
    this.#subagents.delete(event.child_session_id);
    const duration_s = secondsIn(event.duration_ms) || ctx.at - began.ts;
    const ts = Math.min(ctx.at, began.ts + duration_s);
    return { ...began, ts, duration_s: ts - began.ts, status: statusOf(event.child_status) };
  }

  #turnOf({ turn_id, session_id, caller = {} }: TurnEvent): RunningTurn {
    const known = this.#turns.get(turn_id);
    if (known) return known;
    const { root_turn_id = turn_id, root_session_id = session_id } = caller;
    const whose = {
      platform: caller.platform,
      session: root_session_id,
      turn: root_turn_id,
      user: caller,
      agent: root_turn_id === turn_id ? undefined : session_id,
    };
    const turn = { whose };
    if (turn_id) this.#turns.set(turn_id, turn);
    return turn;
  }
}
