import type { BaseContext } from "../context.ts";
import type { Cell } from "./measures.ts";
import type { Warning } from "./report/report.ts";
import type { Window } from "./window.ts";

export type StepKind = "model" | "tool" | "subagent" | "approval";

/** Something that took time within a turn. */
export interface TimelineStep {
  kind: StepKind;
  /** The model, the tool, the subagent's role or the rule that asked for approval. */
  name: string;
  /** Seconds after the turn began. */
  start: number;
  seconds: number;
  /** An `unfinished` step has no recorded end, and lasts until the turn's latest event. */
  status: "ok" | "failed" | "blocked" | "stopped" | "unfinished";
  /** A few words on the status, such as `429 rate_limit`. It may be empty. */
  detail: string;
  /** A model call beside the main loop, such as for a title. Its `name` is the task. */
  isSideCall?: boolean;
  /** 0 for the turn's own steps, 1 for a subagent's, 2 for its subagent's. */
  depth: number;
}

export interface TimelineSummary {
  /** The turn's id as `field.hash()` stores it. */
  id: string;
  /** In epoch seconds. */
  started: number;
  seconds: number;
  /** An `unfinished` turn is still running, or its host never reported an end. */
  outcome: "completed" | "failed" | "stopped" | "unfinished";
  platform: string;
  modelCalls: number;
  toolCalls: number;
  /** Model calls, tools and subagents that failed. */
  failures: number;
  /** The step that took longest. */
  slowest?: { kind: StepKind; name: string; seconds: number } | undefined;
  /** The name of the first step that failed. */
  firstFailure?: string | undefined;
  /** In US dollars, where a ledger of costs knows this turn. */
  cost?: Cell | undefined;
}

export interface Timeline extends TimelineSummary {
  /** In order of their start, with a subagent's steps straight after it. */
  steps: TimelineStep[];
  /** Where the time went. Each moment counts once, so the parts add up to `seconds`. */
  spent: Record<StepKind | "other", number>;
}

export interface TimelineQuery {
  /** Default: the last 24 hours. */
  window?: Window | undefined;
  /** `slow` puts the longest first. `recent`, the default, and `failed` put the newest first. */
  view?: "recent" | "slow" | "failed" | undefined;
  /** Default 10. */
  limit?: number | undefined;
}

export interface TimelineList {
  turns: TimelineSummary[];
  /** How many turns matched, before `limit`. */
  total: number;
  /** The caller is no owner, so these are only their own turns. */
  isOwnOnly: boolean;
  warnings: Warning[];
}

/** What a ledger declares if its rows show what happened in each turn. Both keep to the caller's rights. */
export interface Timelines {
  list(ctx: BaseContext, query: TimelineQuery): Promise<TimelineList>;
  /** `id` is a summary's, or the start of one. */
  open(ctx: BaseContext, id: string): Promise<Timeline | undefined>;
}
