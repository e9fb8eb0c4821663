/** A job never throws or rejects, and sees to it that it ends. */
type Job = () => Promise<unknown> | undefined;

/** Runs one plugin's jobs one at a time, in order. */
export class Lane {
  #jobs: Job[] = [];
  #waiting = 0;
  #draining: Promise<void> | undefined;

  get waiting(): number {
    return this.#waiting;
  }

  /** Set while jobs run or wait. */
  get busy(): Promise<void> | undefined {
    return this.#draining;
  }

  add(job: Job): void {
    this.#jobs.push(job);
    this.#waiting++;
    this.#draining ??= Promise.resolve().then(() => this.#drain());
  }

  /** Resolves once everything added so far has had its turn. */
  reached(): Promise<void> {
    return new Promise((resolve) => this.add(() => void resolve()));
  }

  async #drain(): Promise<void> {
    while (this.#jobs.length > 0) {
      for (const job of this.#jobs.splice(0)) {
        this.#waiting--;
        const running = job();
        if (running) await running;
      }
    }
    this.#draining = undefined;
  }
}
