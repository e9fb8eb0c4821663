import { startTiming } from "@hermes/plugin-sdk/host";
import { describeStep, type Progress, stopOnAbort, type Turns } from "./progress.ts";
import {
  type CallOptions,
  describeEnding,
  describeFailure,
  type Ending,
  type Generated,
  isTimeout,
  type Prompt,
  type StreamPart,
  type WrappedModel,
} from "./provider.ts";

/** One request to the provider, and the hooks that it fires. */
export class Attempt {
  text = "";
  /** The model called a tool that the application runs, so this text is not the reply. */
  continues = false;
  readonly #turns: Turns;
  readonly #progress: Progress;
  readonly #streaming: boolean;
  readonly #signal: AbortSignal | undefined;
  readonly #fields: Record<string, unknown>;
  readonly #timing = startTiming();
  readonly #release: () => void;
  #responseModel: string | undefined;
  #toolCalls = 0;
  #ended = false;

  constructor(
    turns: Turns,
    progress: Progress,
    call: { model: WrappedModel; options: CallOptions; streaming: boolean },
  ) {
    const { model, options, streaming } = call;
    const { turn, retries } = progress;
    this.#turns = turns;
    this.#progress = progress;
    this.#streaming = streaming;
    this.#signal = options.abortSignal;
    this.#fields = {
      ...describeStep(progress, model),
      retry_count: retries,
      started_at: this.#timing.started_at,
      message_count: options.prompt.length,
    };
    const limits = { tool_count: options.tools?.length ?? 0, max_tokens: options.maxOutputTokens };
    turn.emit("pre_api_request", { ...this.#fields, ...limits });
    if (streaming) turn.emit("on_stream_start", this.#fields);
    this.#release = stopOnAbort(turn, this.#signal);
  }

  /** Takes note of a part of the answer, streamed or whole. */
  see(part: StreamPart | Generated["content"][number]): void {
    if (part.type === "text") this.text += part.text;
    if (part.type === "text-delta") this.text += part.delta;
    if (part.type === "text-delta" && part.delta !== "") {
      const piece = { delta: part.delta, kind: "text" };
      this.#progress.turn.emit("on_stream_delta", { ...this.#fields, ...piece });
    }
    if (part.type === "response-metadata") this.#responseModel = part.modelId;
    if (part.type === "error") this.failed(part.error);
    if (part.type !== "tool-call") return;
    this.#toolCalls++;
    this.#turns.expect(part.toolCallId, this.#progress);
    this.continues ||= !part.providerExecuted;
  }

  /** Returns the text to show, which a plugin may have replaced if it is the turn's reply. */
  async succeeded(ending: Ending): Promise<string> {
    if (ending.finishReason.unified === "error") this.failed("the provider ended with an error");
    if (!this.#end({ finished: true })) return this.text;
    const progress = this.#progress;
    progress.steps++;
    progress.retries = 0;
    progress.turn.emit("post_api_request", {
      ...this.#fields,
      ...this.#timing.read(),
      ...describeEnding(ending),
      response_model: this.#responseModel,
      assistant_content_chars: [...this.text].length,
      assistant_tool_call_count: this.#toolCalls,
    });
    return progress.owned && !this.continues ? progress.turn.finish(this.text) : this.text;
  }

  /** Pass the application's `prompt` if no stream had begun, which is when the AI SDK tries again. */
  failed(error: unknown, prompt?: Prompt): void {
    const signal = this.#signal;
    if (signal?.aborted && !isTimeout(signal.reason)) {
      this.#end({ finished: false, interrupted: true });
      return;
    }
    const failure = describeFailure(signal?.aborted ? signal.reason : error);
    if (!this.#end({ finished: false, error: failure.error.message })) return;
    const progress = this.#progress;
    progress.retries++;
    progress.turn.emit("api_request_error", {
      ...this.#fields,
      ...this.#timing.read(),
      ...failure,
    });
    if (prompt && failure.retryable) this.#turns.expectRetry(prompt, progress);
    else if (progress.owned) progress.turn.fail(failure.reason);
  }

  /** The reader walked away from the stream. */
  cancelled(): void {
    if (!this.#end({ finished: false, interrupted: true }) || !this.#progress.owned) return;
    this.#progress.turn.stop("Cancelled", "session_interrupt");
  }

  /** Returns whether this was the first ending. */
  #end(outcome: { finished: boolean; interrupted?: boolean; error?: string }): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#release();
    if (this.#streaming) {
      const fields = { ...this.#fields, ...outcome, final_text: this.text };
      this.#progress.turn.emit("on_stream_end", fields);
    }
    return true;
  }
}
