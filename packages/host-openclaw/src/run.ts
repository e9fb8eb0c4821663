import { errorMessage } from "@hermes/plugin-sdk";
import {
  failureReason,
  ModelCall,
  type ModelCallFacts,
  type ModelFailure,
  type StartedToolCall,
  type Turn,
} from "@hermes/plugin-sdk/host";
import type {
  AgentEvent,
  Hooks,
  StoredMessage,
  ToolOutput,
  ToolResultEvent,
} from "./openclaw-api.ts";

export function textOf({ content = "" }: Pick<StoredMessage, "content">): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" && part.text) || []).join("");
}

type Route = Omit<ModelCallFacts, "step" | "retry_count">;

/** One OpenClaw run, retries and fallbacks included, as one turn. */
export class Run {
  readonly turn: Turn;
  /** Settles to what the plugins add to the user's message. */
  context: Promise<string | undefined> | undefined;
  /** The last slash command in its session, which is all that tells why it was stopped. */
  lastCommand: string | undefined;
  /** What a plugin answered in place of a model call. The run makes no more. */
  standIn: string | undefined;
  readonly #tools = new Map<string, StartedToolCall>();
  /** A call is reported when its message is stored, for only that has the usage and the status. */
  #open:
    | { call: ModelCall; provider: string | undefined; ending?: Hooks["model_call_ended"] }
    | undefined;
  #route: Route = { model: undefined, provider: undefined };
  /** The step that the plugins were last asked about. */
  #asked: { step: number; answered: Promise<void> } | undefined;
  #step = 1;
  #retries = 0;
  #reply: string | undefined;

  constructor(turn: Turn) {
    this.turn = turn;
  }

  /** Asks the plugins, once, about the coming model call. Returns the reply if they block it. */
  async gate(route = this.#route): Promise<string | undefined> {
    const step = this.#step;
    if (this.#asked?.step !== step) {
      const ids = { api_request_id: `${this.turn.id}:api:${step}`, api_call_count: step };
      const answered = this.turn.beforeModelCall({ ...route, ...ids }).then((reply) => {
        this.standIn ??= reply;
      });
      this.#asked = { step, answered };
    }
    await this.#asked.answered;
    return this.standIn;
  }

  callStarted(route: Route): void {
    this.#closeCall();
    this.#route = route;
    const count = { step: this.#step, retry_count: this.#retries };
    this.#open = {
      call: new ModelCall(this.turn, { ...route, ...count }),
      provider: route.provider,
    };
  }

  callEnded(ending: Hooks["model_call_ended"]): void {
    if (this.#open) this.#open.ending = ending;
  }

  stored(message: StoredMessage): void {
    // OpenClaw also stores copies of what it delivered, under a provider name of its own.
    if (message.role !== "assistant" || message.provider !== this.#open?.provider) return;
    const { stopReason, usage, errorCode, errorType: type } = message;
    // An abort may be a time-out, which only the end of the call or of the run shows.
    if (stopReason === "aborted") return;
    if (stopReason === "error") {
      const status = /^[45]\d\d$/.test(String(errorCode)) ? Number(errorCode) : undefined;
      this.#fail({ status, type, message: message.errorMessage });
      return;
    }
    this.#reply = textOf(message);
    this.#succeed((call) =>
      call.succeeded({
        text: textOf(message),
        tokens: usage && { reasoning: usage.reasoningTokens, ...usage },
        finish_reason: stopReason === "toolUse" ? "tool_calls" : stopReason,
        response_model: message.responseModel,
        cost_usd: usage?.cost?.total,
      }),
    );
  }

  event({ stream, data }: AgentEvent): void {
    if (stream === "assistant") this.#open?.call.delta(data.delta ?? "");
    else if (data.phase === "waiting-approval") this.#approval("pre_approval_request", data);
    else if (data.phase === "approval-resolved") this.#approval("post_approval_response", data);
    else if (data.phase === "end" || data.phase === "error") this.#end(data);
  }

  async toolCall({
    toolName,
    toolCallId,
    params,
  }: Hooks["before_tool_call"]): Promise<object | undefined> {
    try {
      const call = await this.turn.startTool(toolName, params, toolCallId);
      this.#tools.set(toolCallId ?? toolName, call);
      return call.args === params ? undefined : { params: call.args };
    } catch (refusal) {
      return { block: true, blockReason: errorMessage(refusal) };
    }
  }

  toolEnd({ toolName, toolCallId = toolName, result, error }: Hooks["after_tool_call"]): void {
    const call = this.#tools.get(toolCallId);
    this.#tools.delete(toolCallId);
    if (error) call?.failed(error);
    else call?.succeeded(result);
  }

  /** Comes before the model reads a result, which is also the last chance to stop its next call. */
  async toolResult({
    toolName,
    toolCallId,
    isError,
    result,
  }: ToolResultEvent): Promise<ToolOutput> {
    const call = this.#tools.get(toolCallId);
    const given = textOf(result);
    const hasFailed = isError || /^(error|failed|timeout)$/.test(String(result.details?.status));
    this.toolEnd({
      toolName,
      toolCallId,
      params: {},
      result,
      error: hasFailed ? given || "failed" : undefined,
    });
    const text = await call?.transform(given);
    const others = result.content.filter(({ type }) => type !== "text");
    return {
      ...result,
      ...(text !== undefined && { content: [{ type: "text", text }, ...others] }),
      ...((await this.gate()) !== undefined && { terminate: true }),
    };
  }

  #approval(
    hook: "pre_approval_request" | "post_approval_response",
    { toolCallId }: AgentEvent["data"],
  ): void {
    const call = this.#tools.get(toolCallId ?? "");
    call?.waited();
    this.turn.emit(hook, {
      tool_call_id: toolCallId,
      command: call?.args.command,
      surface: "gateway",
    });
  }

  /** `agent_end` reports success even after a provider's error, so the lifecycle decides. */
  #end({ phase, aborted, stopReason, errorObservation, terminalReply }: AgentEvent["data"]): void {
    const timedOut = stopReason === "timeout";
    const stopped = aborted === true && !timedOut;
    if (stopped) this.#open?.call.cancelled();
    else if (timedOut) this.#open?.call.failed({ reason: "timeout" });
    else this.#closeCall(errorObservation?.failoverReason);
    const command = this.lastCommand;
    if (!stopped && this.standIn !== undefined) this.turn.complete(this.standIn);
    else if (stopped && command === "stop") this.turn.stop();
    else if (stopped && (command === "new" || command === "reset"))
      this.turn.stop("Session reset", "new_command");
    else if (stopped) this.turn.stop("Aborted", "session_interrupt");
    else if (phase === "error" || timedOut || this.#retries > 0) this.turn.fail();
    else this.turn.complete(terminalReply?.text ?? this.#reply);
  }

  /** Reports a call whose message was never stored. */
  #closeCall(reason?: string): void {
    const outcome = this.#open?.ending?.outcome;
    if (outcome === "error") this.#fail({ reason });
    else if (outcome) this.#succeed((call) => call.succeeded({ text: call.text }));
    else this.#open?.call.cancelled();
    this.#open = undefined;
  }

  #succeed(report: (call: ModelCall) => void): void {
    if (this.#open) report(this.#open.call);
    this.#open = undefined;
    this.#step++;
    this.#retries = 0;
  }

  #fail(failure: ModelFailure): void {
    const { call, ending } = this.#open ?? {};
    this.#open = undefined;
    // A stop ends the model call with an error too.
    if (ending?.failureKind === "aborted") {
      call?.cancelled();
      return;
    }
    const seen = ending?.failureKind === "timeout" ? "timeout" : failure.reason;
    call?.failed({ ...failure, reason: seen ?? failureReason(failure.status, failure.message) });
    this.#retries++;
  }
}
