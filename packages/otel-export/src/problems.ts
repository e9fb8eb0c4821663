import type { BaseContext } from "@hermes/plugin-sdk";

/** What is wrong in this process now. An owner is told of each once, and `/otel` lists them. */
export class Problems {
  readonly #ctx: BaseContext;
  readonly #texts = new Map<string, string>();

  constructor(ctx: BaseContext) {
    this.#ctx = ctx;
  }

  get texts(): string[] {
    return [...this.#texts.values()];
  }

  /** `undefined` says that it has passed. */
  set(key: string, text: string | undefined): void {
    if (text === undefined) this.#texts.delete(key);
    else this.#texts.set(key, text);
    this.#ctx.notice(key, text);
  }
}
