import { errorMessage } from "@hermes/plugin-sdk";
import {
  failureReason,
  ModelCall,
  type ModelFailure,
  type ToolCall,
  type Turn,
} from "@hermes/plugin-sdk/host";
import type { AgentEvent, Hooks, StoredMessage } from "./openclaw-api.ts";

export function textOf({ content = "" }: StoredMessage): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" && part.text) || []).join("");
}

/** One OpenClaw run, retries and fallbacks included, as one turn. */
export class Run {
  readonly turn: Turn;
  /** Settles to what the plugins add to the user's message. */
  context: Promise<string | undefined> | undefined;
  /** The last slash command in its session, which is all that tells why it was stopped. */
  lastCommand: string | undefined;
  readonly #tools = new Map<string, ToolCall>();
  /** A call is reported when its message is stored, for only that has the usage and the status. */
  #open: { call: ModelCall; provider: string; ending?: Hooks["model_call_ended"] } | undefined;
  #step = 1;
  #retries = 0;
  #reply: string | undefined;

  constructor(turn: Turn) {
    this.turn = turn;
  }

  callStarted({ model, provider, api: api_mode }: Hooks["model_call_started"]): void {
    this.#closeCall();
    const count = { step: this.#step, retry_count: this.#retries };
    this.#open = {
      call: new ModelCall(this.turn, { model, provider, api_mode, ...count }),
      provider,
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
    if (stopped && command === "stop") this.turn.stop();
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
