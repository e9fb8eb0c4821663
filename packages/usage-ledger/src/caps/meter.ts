import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, perLoad } from "@hermes/plugin-sdk";
import { Calendar } from "@hermes/plugin-sdk/ledger";
import { hasBudget, type UsageContext } from "../budget-state.ts";
import { loadPricer, type Pricer } from "../cost.ts";
import { ledger } from "../ledger.ts";
import { PRICE_DATA } from "../price-list.ts";
import type { Row } from "../row.ts";
import { forgetNames } from "../whose.ts";
import { type Cap, readCaps } from "./rules.ts";
import { kindOf, type Scope, Scopes } from "./scopes.ts";
import {
  type Amounts,
  addAmounts,
  type Counter,
  charge,
  noSums,
  prune,
  REMEMBERED_CALLS,
  rememberCalls,
  type Sums,
  sumsOf,
  tidy,
} from "./sums.ts";

/** How long a check waits for the store, if it has sums to go by. */
const PATIENCE_MS = 2000;
const RETRY_SECONDS = 10;
const MOST_SUMS_IN_A_COUNT = 50_000;

/** Calls that this process has not yet added to the shared sums. */
interface Batch {
  amounts: Amounts;
  /** The first of them, in case another process has found their rows meanwhile. */
  rows: Row[];
}

export interface Reading extends Scope, Counter {
  /** The cap's limit, with what an owner allowed. */
  limit: number;
}

export const isReached = ({ used, limit }: Reading): boolean => used >= limit;

async function patiently(work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(PATIENCE_MS, undefined, { signal: timer.signal })]).finally(() =>
    timer.abort(),
  );
}

/** Keeps the caps' sums for one load of the plugin. */
export class Meter {
  readonly scopes: Scopes;
  readonly #prices: string;
  /** As last read or written, and what to go by while the store is away. */
  #sums = noSums();
  #batches: Batch[] = [];
  #open: Batch | undefined;
  #price: Pricer | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #syncing: Promise<void> | undefined;
  #failure: unknown;
  #retryAt = 0;
  #cancelRetry: (() => void) | undefined;
  /** A kill can leave a row unadded, so each process counts the rows once. */
  #hasCounted = false;

  constructor({ settings, timeZone }: UsageContext) {
    this.scopes = new Scopes(readCaps(settings.caps), new Calendar(timeZone));
    const { prices, subscriptions } = settings;
    this.#prices = hash("sha1", JSON.stringify([PRICE_DATA.version, prices, subscriptions]));
  }

  get sums(): Sums {
    return this.#sums;
  }

  /** The price list takes memory, so caps on tokens do without it. */
  async loadPrices(ctx: UsageContext): Promise<Pricer> {
    const needsPrices =
      hasBudget(ctx.settings) || this.scopes.caps.some(({ unit }) => unit === "usd");
    this.#price ??= needsPrices
      ? await loadPricer(ctx)
      : (row) => (row.has_usage ? 0 : "unreported");
    return this.#price;
  }

  /** Counts a priced row for this process at once. True for the first since the last `save`. */
  add(row: Row): boolean {
    const isFirst = !this.#open;
    this.#open ??= { amounts: new Map(), rows: [] };
    if (isFirst) this.#batches.push(this.#open);
    charge(this.#open.amounts, this.scopes.of(row), row);
    if (this.#open.rows.length <= REMEMBERED_CALLS) this.#open.rows.push(row);
    return isFirst;
  }

  reading(scope: Scope): Reading {
    const stored = this.#sums.counters[scope.key];
    let used = stored?.used ?? 0;
    for (const batch of this.#batches)
      used += this.#uncounted(batch, this.#sums).get(scope.key)?.used ?? 0;
    return { ...stored, ...scope, used, limit: scope.cap.limit + (stored?.allowed ?? 0) };
  }

  /** Every scope of a cap that has been used in this period, the fullest first. */
  readings(cap: Cap, now: number): Reading[] {
    const unsaved = this.#batches.flatMap(({ amounts }) => [...amounts]);
    return [...new Map([...Object.entries(this.#sums.counters), ...unsaved])]
      .filter(([key, { until }]) => kindOf(key) === cap.kind && until > now)
      .map(([key, { name, until }]) => this.reading({ cap, key, name, until }))
      .sort((a, b) => b.used - b.limit - (a.used - a.limit));
  }

  /** Brings the sums up to date. It rejects only if there are none at all to go by. */
  async refresh(ctx: UsageContext): Promise<void> {
    if (!this.#hasCounted) await this.#read(ctx).catch(() => undefined);
    // Behind a store that hangs, checks would otherwise pile up.
    const isStuck = this.#syncing !== undefined && ctx.now() < this.#retryAt;
    if (!isStuck) {
      const saved = this.save(ctx);
      await (this.#isUsable() ? patiently(saved) : saved);
      if (this.#syncing === saved) this.#retryAt = ctx.now() + RETRY_SECONDS;
    }
    if (!this.#isUsable()) throw this.#failure;
  }

  /** Shares this process's calls and learns of the others'. An owner is told if that fails. */
  save(ctx: UsageContext): Promise<void> {
    const saved: Promise<void> = this.#inOrder(() => this.#saveNow(ctx)).finally(() => {
      if (this.#syncing === saved) this.#syncing = undefined;
    });
    this.#syncing = saved;
    return saved;
  }

  /** For rows that did not pass through `add`. */
  recount(ctx: UsageContext): Promise<void> {
    return this.#inOrder(async () => {
      this.#hasCounted = false;
      await this.#saveNow(ctx);
    });
  }

  change<Result>(ctx: UsageContext, change: (sums: Sums) => Result): Promise<Awaited<Result>> {
    return this.#inOrder(() => this.#update(ctx, change));
  }

  #inOrder<Result>(task: () => Promise<Result>): Promise<Result> {
    const done = this.#work.then(task);
    this.#work = done.catch(() => undefined);
    return done;
  }

  #isUsable(): boolean {
    return this.scopes.caps.every(({ kind }) => this.#sums.counted[kind] === this.#prices);
  }

  async #read(ctx: UsageContext): Promise<void> {
    const before = this.#sums;
    const read = await sumsOf(ctx).read();
    if (this.#sums === before) this.#sums = read;
  }

  async #update<Result>(
    ctx: UsageContext,
    change: (sums: Sums) => Result,
  ): Promise<Awaited<Result>> {
    const [sums, result] = await sumsOf(ctx).update(async (sums) => {
      const result = await change(sums);
      tidy(sums, ctx.now());
      return [sums, result] as const;
    });
    this.#sums = sums;
    return result;
  }

  async #saveNow(ctx: UsageContext): Promise<void> {
    try {
      await (this.#batches.length > 0 ? this.#addBatches(ctx) : this.#read(ctx));
      if (!this.#hasCounted || !this.#isUsable()) {
        await this.#update(ctx, await this.#count(ctx));
        this.#hasCounted = true;
      }
      this.#retryAt = 0;
      ctx.notice("caps unsaved", undefined);
    } catch (error) {
      this.#failure = error;
      const text = `Caps go by the last known sums and this process's own calls: ${errorMessage(error)}.`;
      ctx.notice("caps unsaved", text);
      this.#cancelRetry?.();
      this.#cancelRetry = ctx.after(RETRY_SECONDS, () => this.save(ctx));
      if (!this.#isUsable()) await this.#countInMemory(ctx).catch(() => undefined);
    }
  }

  /** Leaves out calls that were delivered twice, or whose rows a count has found already. */
  #uncounted({ amounts, rows }: Batch, { calls }: Sums): Amounts {
    const fresh = rows.filter(({ call }) => !calls.includes(call));
    if (fresh.length === rows.length || rows.length > REMEMBERED_CALLS) return amounts;
    const left: Amounts = new Map();
    for (const row of fresh) charge(left, this.scopes.of(row), row);
    return left;
  }

  async #addBatches(ctx: UsageContext): Promise<void> {
    const batches = [...this.#batches];
    this.#open = undefined;
    await this.#update(ctx, (sums) => {
      for (const batch of batches) addAmounts(sums, this.#uncounted(batch, sums));
      rememberCalls(
        sums,
        batches.flatMap(({ rows }) => rows.map(({ call }) => call)),
      );
    });
    this.#batches.splice(0, batches.length);
  }

  async #countInMemory(ctx: UsageContext): Promise<void> {
    this.#open = undefined;
    const known = this.#batches.length;
    const sums = structuredClone(this.#sums);
    (await this.#count(ctx))(sums);
    this.#sums = sums;
    // Their rows were among those counted.
    this.#batches.splice(0, known);
  }

  /** Reads the rows, holding up no other process, and returns the change that takes them in. */
  async #count(ctx: UsageContext): Promise<(sums: Sums) => void> {
    const price = await this.loadPrices(ctx);
    const now = ctx.now();
    let amounts: Amounts = new Map();
    /** An import after `clear` brings back calls that the cleared sums still hold. */
    const restored: Amounts = new Map();
    const wasCleared = ({ key }: Scope): boolean => !!this.#sums.counters[key]?.cleared;
    let most = MOST_SUMS_IN_A_COUNT;
    let calls: string[] = [];
    const visit = (row: Row): void => {
      row.cost = price(row);
      if (!ctx.settings.names) forgetNames(row);
      const scopes = this.scopes.of(row);
      charge(amounts, scopes, row);
      if (row.imported_calls > 0) charge(restored, scopes.filter(wasCleared), row);
      if (calls.push(row.call) > 2 * REMEMBERED_CALLS) calls = calls.slice(-REMEMBERED_CALLS);
      if (amounts.size < most) return;
      amounts = new Map(prune(amounts, now));
      most = amounts.size + MOST_SUMS_IN_A_COUNT;
    };
    const window = { label: "caps", from: this.scopes.since(now) };
    await ledger.scan(ctx, window, visit, { everyone: true });
    return (sums) => {
      for (const [key, counter] of Object.entries(sums.counters)) {
        if (sums.counted[kindOf(key)] !== this.#prices) counter.used = counter.cleared ?? 0;
      }
      for (const [key, found] of prune(amounts, now)) {
        const stored = sums.counters[key];
        const rowless = Math.max(0, (stored?.cleared ?? 0) - (restored.get(key)?.used ?? 0));
        // The stored sum is ahead if other processes have added calls since the rows were read.
        const used = Math.max(stored?.used ?? 0, found.used + rowless);
        sums.counters[key] = { ...found, ...stored, used };
      }
      for (const { kind } of this.scopes.caps) sums.counted[kind] = this.#prices;
      rememberCalls(sums, calls.slice(-REMEMBERED_CALLS));
    };
  }
}

export const meterOf: (ctx: UsageContext) => Meter = perLoad((ctx) => new Meter(ctx));

export const hasCaps = (ctx: UsageContext): boolean => meterOf(ctx).scopes.caps.length > 0;
