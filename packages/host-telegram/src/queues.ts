/** Runs jobs one at a time for each key. Different keys do not wait for each other. */
export class Queues {
  readonly #tails = new Map<string, Promise<void>>();

  add<Result>(key: string, job: () => Result | Promise<Result>): Promise<Result> {
    const result = this.drained(key).then(job);
    const forget = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(forget, forget);
    this.#tails.set(key, tail);
    return result;
  }

  /** Resolves when the jobs added so far under `key` have ended, well or not. */
  drained(key: string): Promise<void> {
    return this.#tails.get(key) ?? Promise.resolve();
  }
}
