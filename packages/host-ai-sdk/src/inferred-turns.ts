import type { Turn } from "@hermes/plugin-sdk/host";
import type { Progress, Turns } from "./progress.ts";
import { type Prompt, textOf } from "./provider.ts";

// A loop that ends on a tool call never comes back for its turn.
const MOST_AWAITED_CALLS = 1000;

/**
 * The AI SDK tells a model nothing of turns, so they are read from the prompt: one that ends in
 * the results of tool calls goes on with the turn that made those calls. Any other begins a turn.
 */
export class InferredTurns implements Turns {
  readonly #open: (model?: string) => Turn;
  readonly #byCall = new Map<string, Progress>();
  /** A retry sends the very same prompt object. */
  readonly #byPrompt = new WeakMap<Prompt, Progress>();
  #isFirst = true;

  constructor(open: (model?: string) => Turn) {
    this.#open = open;
  }

  async forModelCall(prompt: Prompt, model: string): Promise<Progress> {
    const known = this.#byPrompt.get(prompt) ?? this.#resume(prompt);
    const progress = known && !known.turn.ended ? known : await this.#begin(prompt, model);
    this.#byPrompt.set(prompt, progress);
    return progress;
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
    const isFirst = this.#isFirst;
    this.#isFirst = false;
    const message = textOf(prompt.findLast(({ role }) => role === "user")?.content ?? "");
    const history = prompt
      .filter(({ role }) => role === "user" || role === "assistant")
      .map(({ role, content }) => ({ role, content: textOf(content) }));
    const context = await turn.begin(message, { isFirst, history });
    return { turn, owned: true, context, steps: 0, retries: 0 };
  }
}
