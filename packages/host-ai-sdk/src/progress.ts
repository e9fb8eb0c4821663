import type { Turn } from "@hermes/plugin-sdk/host";
import { isTimeout, type Prompt } from "./provider.ts";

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

/** Tells which turn a model call or a tool call belongs to. */
export interface Turns {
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
    forModelCall: async () => progress,
    forToolCall: () => turn,
    expect: () => undefined,
    expectRetry: () => undefined,
  };
}
