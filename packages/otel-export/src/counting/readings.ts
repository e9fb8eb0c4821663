import { hash } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "@hermes/plugin-sdk";
import type { Problems } from "../problems.ts";
import type { ExportContext } from "../settings.ts";
import type { Claim, OutletName } from "../state.ts";
import { type OpenLedger, type Reading, readLedger } from "./read-ledger.ts";

/** Half of the time that Prometheus gives a scrape by default. */
const PATIENCE_MS = 5000;
const SHORTEST_CLAIM_SECONDS = 150;

export interface Snapshot {
  /** Of the ledgers that this instance publishes. */
  readings: Reading[];
  /** The plugins whose ledger could not be read. */
  unread: string[];
  /** Whether it is neither late nor kept from its store. */
  isCurrent: boolean;
}

export interface Publisher {
  outlet: OutletName;
  /** Tells two publishers of one home apart. */
  address: string;
  /** The time between two collections, if it is known. */
  intervalSeconds?: number;
}

/**
 * What one outlet publishes. Instances that share a store see the same rows, so each ledger is
 * claimed by the first that is asked for it, and the others leave it out.
 */
export class Readings {
  /** The same after a restart, so that a killed process is followed without a gap. */
  readonly publisher: string;
  readonly #ctx: ExportContext;
  readonly #problems: Problems;
  readonly #outlet: OutletName;
  readonly #claimSeconds: number;
  readonly #closing = new AbortController();
  #latest: Snapshot = { readings: [], unread: [], isCurrent: false };
  #claimedUntil = 0;
  #refreshing: Promise<Snapshot> | undefined;

  constructor(ctx: ExportContext, problems: Problems, publisher: Publisher) {
    const { outlet, address, intervalSeconds = 0 } = publisher;
    this.publisher = hash("sha256", JSON.stringify([hostname(), ctx.home, address])).slice(0, 12);
    this.#ctx = ctx;
    this.#problems = problems;
    this.#outlet = outlet;
    this.#claimSeconds = Math.max(SHORTEST_CLAIM_SECONDS, 2.5 * intervalSeconds);
  }

  /** It never rejects. A slow reading goes on, and the one before it is given meanwhile. */
  async take(): Promise<Snapshot> {
    this.#refreshing ??= this.#refresh().finally(() => {
      this.#refreshing = undefined;
    });
    const late = sleep(PATIENCE_MS, undefined, { ref: false });
    return (await Promise.race([this.#refreshing, late])) ?? this.#stale();
  }

  /** Lets another instance take over, `afterSeconds` from now. */
  async close(afterSeconds: number): Promise<void> {
    this.#closing.abort();
    if (this.#claimedUntil === 0) return;
    await this.#ctx.state.update((state) => {
      for (const claim of Object.values(state[this.#outlet])) {
        if (claim.publisher === this.publisher) claim.until = this.#ctx.now() + afterSeconds;
      }
    });
  }

  #stale(): Snapshot {
    const isStillOurs = this.#ctx.now() < this.#claimedUntil;
    return { ...this.#latest, ...(!isStillOurs && { readings: [] }), isCurrent: false };
  }

  #isFree(claim: Claim | undefined): boolean {
    return !claim || claim.publisher === this.publisher || claim.until <= this.#ctx.now();
  }

  async #refresh(): Promise<Snapshot> {
    try {
      this.#latest = await this.#readAll();
      this.#problems.set("store", undefined);
      return this.#latest;
    } catch (error) {
      if (!this.#closing.signal.aborted) {
        this.#problems.set("store", `Its counters stand still: ${errorMessage(error)}.`);
      }
      return this.#stale();
    }
  }

  async #readAll(): Promise<Snapshot> {
    const { ledgers, failures } = await this.#ctx.ledgers.open();
    const claims = (await this.#ctx.state.read())[this.#outlet];
    const unread = failures.map(({ ledger }) => ledger);
    const readings: Reading[] = [];
    for (const ledger of ledgers.filter(({ name }) => this.#isFree(claims[name]))) {
      const reading = await this.#read(ledger, claims[ledger.name]);
      if (reading) readings.push(reading);
      else unread.push(ledger.name);
    }
    return { readings: await this.#claim(readings), unread, isCurrent: true };
  }

  async #read(ledger: OpenLedger, claim: Claim | undefined): Promise<Reading | undefined> {
    const { name } = ledger;
    const { signal } = this.#closing;
    try {
      const reading = await readLedger(this.#ctx, ledger, claim?.tally, signal);
      this.#problems.set(`unread ${name}`, undefined);
      const overflow = `${name} has more combinations of labels than max_series, so later ones count as "other". Raise max_series, or shorten labels.`;
      this.#problems.set(`overflow ${name}`, reading.hasOverflowed ? overflow : undefined);
      return reading;
    } catch (error) {
      signal.throwIfAborted();
      this.#problems.set(`unread ${name}`, `${name} is left out: ${errorMessage(error)}.`);
      return undefined;
    }
  }

  /** Stores the readings, and keeps those that no other instance has claimed meanwhile. */
  async #claim(readings: Reading[]): Promise<Reading[]> {
    if (readings.length === 0) return readings;
    const until = this.#ctx.now() + this.#claimSeconds;
    const claimed = await this.#ctx.state.update((state) => {
      const claims = state[this.#outlet];
      const free = readings.filter(({ ledger }) => this.#isFree(claims[ledger]));
      for (const { ledger, tally } of free) {
        claims[ledger] = { publisher: this.publisher, until, tally };
      }
      return free;
    });
    this.#claimedUntil = until;
    return claimed;
  }
}
