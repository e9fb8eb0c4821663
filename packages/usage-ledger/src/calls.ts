import { randomUUID } from "node:crypto";
import type { EventWith } from "@hermes/plugin-sdk";
import { type RowInput, SeenIds } from "@hermes/plugin-sdk/ledger";
import { RecentMap } from "@hermes/plugin-sdk/turns";
import { billingOf } from "./billing.ts";
import { MAIN_TASK, ROW } from "./row.ts";
import type { Settings } from "./settings.ts";
import { LoadedSkills } from "./skills.ts";
import { whoseFields } from "./whose.ts";

export const MAIN_READS = [
  "session_id",
  "turn_id",
  "api_request_id",
  "api_call_count",
  "started_at",
  "ended_at",
  "platform",
  "provider",
  "base_url",
  "model",
  "response_model",
  "usage",
  "caller",
  "cost_usd",
  "estimated_usd",
  "undercount",
] as const;
export const AUXILIARY_READS = [
  ...MAIN_READS,
  "aux_task",
  "retry_count",
  "streaming",
  "error_type",
] as const;

export const TURN_READS = [
  "session_id",
  "turn_id",
  "platform",
  "model",
  "caller",
  "uncounted_calls",
] as const;

type TurnEvent = EventWith<"on_session_end", (typeof TURN_READS)[number]>;
type Event = EventWith<"post_auxiliary_call", (typeof AUXILIARY_READS)[number]>;
export type Call = RowInput<typeof ROW> & { call: string };

const MOST_TURNS = 256;

/** Attempts at one request share its id, but not their times or their counts. */
function identify(event: Event, task: string): string {
  const { api_request_id, started_at, ended_at, usage } = event;
  if (!api_request_id && started_at === undefined && ended_at === undefined) return randomUUID();
  const attempt = [event.api_call_count, event.retry_count, started_at, ended_at];
  const subject = [event.session_id, event.turn_id, task, event.model];
  return JSON.stringify([api_request_id, attempt, subject, usage]);
}

/** Some servers answer with zeros where they count nothing, and no real call is that small. */
function countsTokens(usage: Readonly<Record<string, number>> = {}): boolean {
  for (const name in usage) if (name.endsWith("_tokens") && Number(usage[name]) > 0) return true;
  return false;
}

const dollars = (value = -1): number | undefined => (value >= 0 ? value : undefined);

function callOf(event: Event, task: string, server: Event = event): Call {
  const { usage } = event;
  return {
    ts: event.ended_at,
    call: identify(event, task),
    session: event.session_id,
    platform: event.platform || event.caller?.platform,
    task,
    provider: server.provider,
    model: server.model,
    response_model: event.response_model === server.model ? "" : event.response_model,
    billing: billingOf(server.provider ?? "", server.base_url),
    failed: !!event.error_type,
    has_usage: countsTokens(usage),
    input_tokens: usage?.input_tokens,
    output_tokens: usage?.output_tokens,
    cache_read_tokens: usage?.cache_read_tokens,
    cache_write_tokens: usage?.cache_write_tokens,
    reasoning_tokens: usage?.reasoning_tokens,
    reported_usd: dollars(event.cost_usd),
    host_usd: dollars(event.estimated_usd),
    undercount: event.undercount,
  };
}

/**
 * Turns hook events into calls, each once. Under Mixture of Agents, Hermes reports the aggregator
 * as a side call and again as the main call of the provider `moa`; the one with the tokens is kept.
 */
export class Calls {
  readonly skills = new LoadedSkills();
  readonly #keepsNames: boolean;
  readonly #seen = new SeenIds();
  readonly #aggregators = new RecentMap<string | undefined, Event>(MOST_TURNS);

  constructor({ names }: Settings) {
    this.#keepsNames = names;
  }

  main(event: Event): Call | undefined {
    const aggregator = event.provider === "moa" ? this.#aggregators.get(event.turn_id) : undefined;
    if (aggregator && !aggregator.streaming) return undefined;
    return this.#once(callOf(event, MAIN_TASK, aggregator), event);
  }

  auxiliary(event: Event): Call | undefined {
    if (event.aux_task === "moa_aggregator" && !event.error_type) {
      this.#aggregators.set(event.turn_id, event);
      if (event.streaming) return undefined;
    }
    return this.#once(callOf(event, event.aux_task || "auxiliary"), event);
  }

  /** One row without counts stands for the calls of a turn that the host does not report. */
  uncounted({ uncounted_calls: undercount, ...turn }: TurnEvent): Call | undefined {
    if (!undercount) return undefined;
    const event = { ...turn, undercount, api_request_id: turn.turn_id };
    return this.#once(callOf(event, "uncounted"), event);
  }

  #once(call: Call, { caller = {} }: Event): Call | undefined {
    if (!this.#seen.add(ROW.call.write(call.call))) return undefined;
    call.root = caller.root_session_id === call.session ? "" : caller.root_session_id;
    call.root_platform = call.root && caller.platform;
    call.skills = this.skills.of(caller);
    return Object.assign(call, whoseFields(caller, this.#keepsNames));
  }
}
