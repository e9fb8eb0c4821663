import { randomUUID } from "node:crypto";
import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import type { HostModelRequest } from "../services/model.ts";
import type { Caller } from "../services/service.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Turn } from "./turn.ts";

/** Starts a stopwatch whose readings are `started_at`, `ended_at` and `api_duration`. */
export function startTiming(): { started_at: number; read(): Record<string, number> } {
  const started_at = Date.now() / 1000;
  const startedMs = performance.now();
  return {
    started_at,
    read() {
      const api_duration = (performance.now() - startedMs) / 1000;
      return { started_at, ended_at: started_at + api_duration, api_duration };
    },
  };
}

const REASONS: Record<number, string> = {
  401: "auth",
  402: "billing",
  403: "auth",
  404: "model_not_found",
  408: "timeout",
  413: "payload_too_large",
  429: "rate_limit",
  503: "overloaded",
  504: "timeout",
  529: "overloaded",
};

/** The `reason` of `api_request_error`, in Hermes' words. */
export function failureReason(status: number | undefined, message = ""): string {
  if (/context.(length|window)|prompt is too long/i.test(message)) return "context_overflow";
  if (status === undefined) return "unknown";
  return REASONS[status] ?? (status >= 500 ? "server_error" : "unknown");
}

/** A provider's URL as `base_url`, without the credentials and the query, which can hold a key. */
export function endpointOf(given: unknown): string | undefined {
  if (typeof given !== "string" || !URL.canParse(given)) return undefined;
  const { protocol, host, pathname } = new URL(given);
  return `${protocol}//${host}${pathname.replace(/\/$/, "")}`;
}

/** `input` leaves out cached tokens. */
export type TokenCounts = {
  [Kind in "input" | "output" | "cacheRead" | "cacheWrite" | "reasoning"]?: number | undefined;
};

export interface ModelAnswer {
  text: string;
  tokens?: TokenCounts | undefined;
  finish_reason?: string | undefined;
  response_model?: string | undefined;
  /** What the host or the provider says that it cost. 0 stands for unknown. */
  cost_usd?: number | undefined;
}

export interface ModelFailure {
  status?: number | undefined;
  type?: string | undefined;
  message?: string | undefined;
  /** Default: read from the status and the message. */
  reason?: string | undefined;
}

function describeAnswer({
  tokens = {},
  finish_reason,
  response_model,
  cost_usd,
}: ModelAnswer): object {
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = tokens;
  const prompt_tokens = input + cacheRead + cacheWrite;
  const usage = {
    input_tokens: tokens.input,
    output_tokens: tokens.output,
    cache_read_tokens: tokens.cacheRead,
    cache_write_tokens: tokens.cacheWrite,
    reasoning_tokens: tokens.reasoning,
    request_count: 1,
    prompt_tokens,
    total_tokens: prompt_tokens + output,
  };
  // Hosts fill in zeros when the provider reported nothing.
  return {
    usage: usage.total_tokens > 0 ? usage : undefined,
    cost_usd: cost_usd || undefined,
    finish_reason,
    response_model,
  };
}

export interface ModelCallFacts {
  model: string | undefined;
  provider: string | undefined;
  api_mode?: string | undefined;
  base_url?: string | undefined;
  /** Counts the turn's model calls from 1. A retry keeps the number. */
  step: number;
  retry_count: number;
}

/** Fires the hooks of one streamed request that a host makes itself. Only its first ending counts. */
export class ModelCall {
  readonly #turn: Turn;
  readonly #fields: Record<string, unknown>;
  readonly #timing = startTiming();
  #text = "";
  #ended = false;

  constructor(turn: Turn, { step, ...facts }: ModelCallFacts) {
    this.#turn = turn;
    this.#fields = {
      ...facts,
      api_request_id: `${turn.id}:api:${step}`,
      api_call_count: step,
      iteration: step,
      started_at: this.#timing.started_at,
    };
    turn.emit("pre_api_request", this.#fields);
    turn.emit("on_stream_start", this.#fields);
  }

  /** What has been streamed so far. */
  get text(): string {
    return this.#text;
  }

  delta(delta: string): void {
    if (this.#ended || delta === "") return;
    this.#text += delta;
    this.#turn.emit("on_stream_delta", { ...this.#fields, delta, kind: "text" });
  }

  succeeded(answer: ModelAnswer): void {
    if (!this.#end({ finished: true, final_text: answer.text })) return;
    this.#turn.emit("post_api_request", {
      ...this.#fields,
      ...this.#timing.read(),
      ...describeAnswer(answer),
      assistant_content_chars: [...answer.text].length,
    });
  }

  failed({ status, type, message, reason = failureReason(status, message) }: ModelFailure): void {
    if (!this.#end({ finished: false, error: message || reason })) return;
    const failure = { error: { type, message }, status_code: status, reason };
    this.#turn.emit("api_request_error", { ...this.#fields, ...this.#timing.read(), ...failure });
  }

  /** The turn was stopped, which is no fault of the provider. */
  cancelled(): void {
    this.#end({ finished: false, interrupted: true });
  }

  #end(outcome: object): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#turn.emit("on_stream_end", { ...this.#fields, final_text: this.#text, ...outcome });
    return true;
  }
}

export interface SideCall {
  /** Leave these out if the host chooses them, and give them with the answer. */
  model?: string | undefined;
  provider?: string | undefined;
  base_url?: string | undefined;
  complete(prompt: {
    system: string;
    signal: AbortSignal;
  }): Promise<ModelAnswer & { model?: string; provider?: string; base_url?: string }>;
}

/** The `model` service on a host's plain completion, reported through the auxiliary hooks. */
export async function makeSideCall(
  dispatcher: Dispatcher,
  { instructions, jsonSchema, maxTokens, timeoutSeconds }: HostModelRequest,
  { plugin, origin }: Caller,
  { complete, ...named }: SideCall,
): Promise<string> {
  const timing = startTiming();
  const { session_id, platform } = origin;
  const ids = { aux_task: plugin, api_request_id: randomUUID(), session_id, platform };
  const fields = { ...named, ...ids, started_at: timing.started_at, retry_count: 0 };
  const ended = (outcome: object): void =>
    dispatcher.emit("post_auxiliary_call", { ...fields, ...timing.read(), ...outcome }, { origin });
  dispatcher.emit("pre_auxiliary_call", { ...fields, max_tokens: maxTokens }, { origin });
  const shape = `Answer with JSON alone that fits this schema:\n${JSON.stringify(jsonSchema)}`;
  const system = jsonSchema ? `${instructions}\n\n${shape}` : instructions;
  const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  try {
    const answer = await complete({ system, signal });
    const { model = named.model, provider = named.provider, base_url = named.base_url } = answer;
    ended({ ...describeAnswer(answer), model, provider, base_url });
    return answer.text;
  } catch (cause) {
    const error = errorMessage(cause);
    ended({ error, error_type: cause instanceof Error ? cause.name : undefined });
    if (isPluginError(cause)) throw cause;
    const code = signal.aborted ? "timeout" : "unavailable";
    throw new PluginError(code, `the model call failed: ${error}`, { cause });
  }
}
