/**
 * Puts each session's decisions one after the other, as they would run anyway. A deadline then
 * starts at its decision's turn, so that parallel tool calls cannot queue their way past a guard.
 */
export class SessionOrder {
  readonly #latest = new Map<string, Promise<unknown>>();

  /** Calls `decide` at once if the session has no other decision under way. */
  run<Verdict>(sessionId: string, decide: () => Promise<Verdict>): Promise<Verdict> {
    const verdict = this.#latest.get(sessionId)?.then(decide) ?? decide();
    const forget = (): void => {
      if (this.#latest.get(sessionId) === ended) this.#latest.delete(sessionId);
    };
    const ended = verdict.then(forget, forget);
    this.#latest.set(sessionId, ended);
    return verdict;
  }
}
