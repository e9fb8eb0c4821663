import type { Origin } from "@hermes/plugin-sdk";
import type { Turn } from "@hermes/plugin-sdk/host";
import { describeModel, isTimeout, type Prompt, type WrappedModel } from "./provider.ts";

/** A turn, and how far its model calls have got. */
export interface Progress {
  turn: Turn;
  /** Whether the model's wrapper begins and ends the turn. If not, the turn's owner does. */
  owned: boolean;
  /** What the plugins add to the user's message, on every step. */
  context?: string | undefined;
  steps: number;
  /** Failed attempts at the present step. */
  retries: number;
}

/** The turn's next model call, in the fields of the request hooks. */
export function describeStep(
  { turn, steps }: Progress,
  model: WrappedModel,
): Record<string, unknown> {
  const step = steps + 1;
  const ids = { api_request_id: `${turn.id}:api:${step}`, api_call_count: step, iteration: step };
  return { ...describeModel(model), ...ids };
}

/** Tells which turn a model call or a tool call belongs to. */
export interface Turns {
  readonly origin: Origin;
  forModelCall(prompt: Prompt, model: string): Promise<Progress>;
  forToolCall(callId: string): Turn;
  /** The model asked for a tool call, so the turn will go on. */
  expect(callId: string, progress: Progress): void;
  /** This request failed in a way that the AI SDK may try again. */
  expectRetry(prompt: Prompt, progress: Progress): void;
}

/** Until the returned function is called, an abort that is no time-out stops the turn. */
export function stopOnAbort(turn: Turn, signal: AbortSignal | undefined): () => void {
  const stop = (): void => {
    if (!isTimeout(signal?.reason)) turn.stop("Aborted", "session_interrupt");
  };
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  return () => signal?.removeEventListener("abort", stop);
}

/** For a turn that another host runs: every call belongs to it. */
export function singleTurn(turn: Turn): Turns {
  const progress: Progress = { turn, owned: false, steps: 0, retries: 0 };
  return {
    origin: turn.origin,
    forModelCall: async () => progress,
    forToolCall: () => turn,
    expect: () => undefined,
    expectRetry: () => undefined,
  };
}
