import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { withinTime } from "@hermes/plugin-sdk/host";
import { runAs, timeSpentMs } from "./attribution.ts";

/** A plugin gives way after holding the thread this long. One event that takes it is slow. */
const SLICE_MS = 25;
/** How long the others' events wait for a plugin that is itself only waiting. */
const TURN_MS = 250;
const SHORTEST_REST_MS = 100;
const LONGEST_REST_MS = 5000;

/** It must not reject. The plugin's next job waits for it, unless Hermes is waiting for a call. */
type Job = () => unknown;

class Inbox {
  /** Decisions and commands that Hermes is waiting for. */
  calls = 0;
  /** How long its latest slow event held the thread, until it has rested for that. */
  blockedMs = 0;
  draining: Promise<void> | undefined;
  /** Ends the wait for a turn, or for a job. */
  hurry: (() => void) | undefined;
  #oldestLast: Job[] = [];
  readonly #arrived: Job[] = [];

  get isEmpty(): boolean {
    return this.#oldestLast.length + this.#arrived.length === 0;
  }

  add(job: Job): void {
    this.#arrived.push(job);
  }

  take(): Job | undefined {
    if (this.#oldestLast.length === 0) this.#oldestLast = this.#arrived.splice(0).reverse();
    return this.#oldestLast.pop();
  }

  /** A job may be waiting behind another session's. Only the plugin's lane can take a call past it. */
  waitFor(job: unknown): Promise<unknown> {
    return new Promise((resolve) => {
      this.hurry = () => void setImmediate(resolve);
      if (this.calls > 0) this.hurry();
      Promise.resolve(job).then(resolve);
    });
  }
}

/**
 * Shares one thread among plugins. Each gets its jobs in order, and they take turns, so that one's
 * rows are written before another's code can hang or crash. A slow one lets the others go first.
 */
export class Scheduler {
  readonly #inboxes = new Map<string, Inbox>();
  readonly #prepare: (plugin: string) => Promise<unknown>;
  #turn: Promise<unknown> = Promise.resolve();

  /** `prepare` loads a plugin, which is no part of its turn. It must not reject. */
  constructor(prepare: (plugin: string) => Promise<unknown>) {
    this.#prepare = prepare;
  }

  add(plugin: string, job: Job): void {
    const inbox = this.#inbox(plugin);
    inbox.add(job);
    inbox.draining ??= this.#drain(plugin, inbox);
  }

  /** Starts `call` after the plugin's earlier jobs. Neither waits for a turn. */
  async call<T>(plugin: string, call: () => Promise<T>): Promise<T> {
    const inbox = this.#inbox(plugin);
    inbox.calls++;
    inbox.hurry?.();
    try {
      return await new Promise((resolve) => this.add(plugin, () => resolve(call())));
    } finally {
      inbox.calls--;
    }
  }

  /** Resolves once every job has run, or a slow plugin has been waited for long enough. */
  async finish(patienceMs: number): Promise<void> {
    const draining = Promise.all([...this.#inboxes.values()].map(({ draining }) => draining));
    await withinTime<unknown>(draining, patienceMs, () => undefined);
  }

  #inbox(plugin: string): Inbox {
    const inbox = this.#inboxes.get(plugin) ?? new Inbox();
    this.#inboxes.set(plugin, inbox);
    return inbox;
  }

  async #drain(plugin: string, inbox: Inbox): Promise<void> {
    await this.#prepare(plugin);
    // Calls that came in the same read go first.
    if (inbox.calls === 0) await nextTurn();
    while (!inbox.isEmpty) {
      if (inbox.blockedMs > 0) await this.#rest(inbox);
      const endTurn = inbox.calls === 0 ? await this.#takeTurn(inbox) : undefined;
      await runAs(plugin, () => this.#runSlice(plugin, inbox));
      // A ledger appends its rows on the next turn of the event loop.
      await nextTurn();
      endTurn?.();
    }
    inbox.draining = undefined;
  }

  async #runSlice(plugin: string, inbox: Inbox): Promise<void> {
    const atStart = timeSpentMs(plugin);
    for (let spent = atStart; spent - atStart < SLICE_MS && !inbox.isEmpty; ) {
      const before = spent;
      await inbox.waitFor(inbox.take()?.());
      spent = timeSpentMs(plugin);
      if (spent - before >= SLICE_MS) inbox.blockedMs = spent - before;
    }
  }

  /** Waits while quicker plugins have work, but not for ever. */
  async #rest(inbox: Inbox): Promise<void> {
    const until = performance.now() + Math.min(2 * inbox.blockedMs, LONGEST_REST_MS);
    const goesFirst = (other: Inbox): boolean =>
      other.blockedMs === 0 && (other.calls > 0 || other.draining !== undefined);
    do await sleep(Math.min(inbox.blockedMs, SHORTEST_REST_MS));
    while (performance.now() < until && [...this.#inboxes.values()].some(goesFirst));
    inbox.blockedMs = 0;
  }

  /** Resolves, to the function that ends the turn, when it is this plugin's. */
  async #takeTurn(inbox: Inbox): Promise<() => void> {
    let end = (): void => undefined;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    const earlier = this.#turn;
    this.#turn = earlier.then(() => withinTime(ended, TURN_MS, () => undefined));
    await new Promise<void>((begin) => {
      inbox.hurry = begin;
      earlier.then(() => begin());
    });
    return end;
  }
}
