import type { Origin } from "../origin.ts";

export interface Job {
  /** It never throws or rejects, and sees to it that it ends. */
  run(): Promise<unknown> | undefined;
  /** Absent for a mere mark in the queue. */
  origin: Origin | undefined;
  place: number;
  /** Set once it is under way. */
  ended?: Promise<unknown>;
}

const ENDED = Promise.resolve();

export function sessionOf({ origin = {} }: { origin?: Origin }, payload: object): Origin {
  const { session_id } = (payload ?? {}) as Origin;
  return origin.session_id || !session_id ? origin : { ...origin, session_id };
}

/** Jobs that cannot be told apart keep their order. */
function mayShareSession(a: Origin = {}, b: Origin = {}): boolean {
  for (const name of ["session_id", "session_key", "chat_id"] as const) {
    if (a[name] && b[name]) return a[name] === b[name];
  }
  return true;
}

/**
 * Runs one plugin's jobs one at a time, in order, which is what plugins count on. Only a session
 * that is hurried runs beside the others, and its own jobs still keep their order.
 */
export class Lane {
  #jobs: Job[] = [];
  #batch: Job[] = [];
  #current: Job | undefined;
  readonly #aside = new Set<Job>();
  #added = 0;
  #waiting = 0;
  #draining: Promise<void> | undefined;

  get waiting(): number {
    return this.#waiting;
  }

  /** Set while jobs run or wait. */
  get busy(): Promise<unknown> | undefined {
    return this.#draining ?? this.#aside.values().next().value?.ended;
  }

  add(run: Job["run"], origin?: Origin): Job {
    const job = { run, origin, place: this.#added++ };
    this.#jobs.push(job);
    this.#waiting++;
    this.#draining ??= Promise.resolve().then(() => this.#drain());
    return job;
  }

  /** Resolves once everything added so far has had its turn. */
  reached(): Promise<void> {
    return new Promise((resolve) => this.add(() => void resolve()));
  }

  /** Lets `job`, and what its session has queued before it, pass the jobs of other sessions. */
  hurry(job: Job): void {
    if (job.ended) return;
    const isAhead = ({ origin, place }: Job): boolean =>
      origin !== undefined && place <= job.place && mayShareSession(origin, job.origin);
    const queued = [...this.#batch, ...this.#jobs].filter((each) => !each.ended && isAhead(each));
    let before: Promise<unknown> = ENDED;
    for (const each of queued) {
      before = Promise.all([before, this.#running(each)])
        .then(each.run)
        .then(() => this.#aside.delete(each));
      each.ended = before;
      this.#aside.add(each);
    }
  }

  /** The end of the jobs under way that `job` has to follow. */
  #running(job: Job): Promise<unknown> {
    const ahead = [this.#current, ...this.#aside].filter(
      (each) => each && each.place < job.place && mayShareSession(each.origin, job.origin),
    );
    return Promise.all(ahead.map((each) => each?.ended));
  }

  async #drain(): Promise<void> {
    while (this.#jobs.length > 0) {
      this.#batch = this.#jobs.splice(0);
      for (const job of this.#batch) {
        this.#waiting--;
        if (this.#aside.size > 0 && !job.ended) await this.#running(job);
        if (job.ended) continue;
        this.#current = job;
        job.ended = job.run() ?? ENDED;
        if (job.ended !== ENDED) await job.ended;
      }
    }
    this.#batch = [];
    this.#current = this.#draining = undefined;
  }
}
