import { createHash } from "node:crypto";
import type { Origin } from "@hermes/plugin-sdk";
import type { Turn } from "@hermes/plugin-sdk/host";
import type { Progress, Turns } from "./progress.ts";
import { type Prompt, textOf } from "./provider.ts";

// A loop that ends on a tool call never comes back for its turn.
const MOST_AWAITED_CALLS = 1000;
// The AI SDK honours a Retry-After of up to a minute.
const LONGEST_RETRY_WAIT_MS = 70_000;

/** `ai` 7 builds the prompt anew for a retry, so it is known by its content, files aside. */
function fingerprint(prompt: Prompt): string {
  const json = JSON.stringify(prompt, (key, value) => (key === "data" ? undefined : value));
  return createHash("sha256").update(json).digest("base64");
}

/**
 * The AI SDK tells a model nothing of turns, so they are read from the prompt: one that ends in
 * the results of tool calls goes on with the turn that made those calls, and one that just
 * failed is a retry. Any other begins a turn.
 */
export class InferredTurns implements Turns {
  readonly origin: Origin;
  readonly #isNew: (userMessages: number) => Promise<boolean>;
  readonly #open: (model?: string) => Turn;
  readonly #byCall = new Map<string, Progress>();
  #retries: { prompt: string; progress: Progress; untilMs: number }[] = [];
  #isFirst = true;

  constructor(
    origin: Origin,
    open: (model?: string) => Turn,
    isNew: (userMessages: number) => Promise<boolean>,
  ) {
    this.origin = origin;
    this.#isNew = isNew;
    this.#open = open;
  }

  async forModelCall(prompt: Prompt, model: string): Promise<Progress> {
    const known = this.#retry(prompt) ?? this.#resume(prompt);
    return known && !known.turn.ended ? known : this.#begin(prompt, model);
  }

  forToolCall(callId: string): Turn {
    return this.#byCall.get(callId)?.turn ?? this.#open();
  }

  expect(callId: string, progress: Progress): void {
    const [oldest] = this.#byCall.keys();
    if (oldest !== undefined && this.#byCall.size >= MOST_AWAITED_CALLS)
      this.#byCall.delete(oldest);
    this.#byCall.set(callId, progress);
  }

  expectRetry(prompt: Prompt, progress: Progress): void {
    const untilMs = performance.now() + LONGEST_RETRY_WAIT_MS;
    this.#retries.push({ prompt: fingerprint(prompt), progress, untilMs });
  }

  #retry(prompt: Prompt): Progress | undefined {
    this.#retries = this.#retries.filter(({ untilMs }) => untilMs > performance.now());
    if (this.#retries.length === 0) return undefined;
    const wanted = fingerprint(prompt);
    const index = this.#retries.findIndex((retry) => retry.prompt === wanted);
    return index < 0 ? undefined : this.#retries.splice(index, 1)[0]?.progress;
  }

  #resume(prompt: Prompt): Progress | undefined {
    const last = prompt.at(-1);
    let progress: Progress | undefined;
    for (const part of last?.role === "tool" ? last.content : []) {
      if (part.type !== "tool-result") continue;
      progress ??= this.#byCall.get(part.toolCallId);
      this.#byCall.delete(part.toolCallId);
    }
    return progress;
  }

  async #begin(prompt: Prompt, model: string): Promise<Progress> {
    const turn = this.#open(model);
    const mayBeFirst = this.#isFirst;
    this.#isFirst = false;
    const asked = prompt.filter(({ role }) => role === "user");
    const isFirst = mayBeFirst && (await this.#isNew(asked.length));
    const message = textOf(asked.at(-1)?.content ?? "");
    const history = prompt
      .filter(({ role }) => role === "user" || role === "assistant")
      .map(({ role, content }) => ({ role, content: textOf(content) }));
    const context = await turn.begin(message, { isFirst, history });
    return { turn, owned: true, context, steps: 0, retries: 0 };
  }
}
