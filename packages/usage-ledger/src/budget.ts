import { isDeepStrictEqual } from "node:util";
import { Calendar } from "@hermes/plugin-sdk/ledger";
import {
  basisOf,
  count,
  nothingSpent,
  type Periods,
  periodsNow,
  REMEMBERED_CALLS,
  recount,
  type State,
  type Totals,
  type UsageContext,
} from "./budget-state.ts";
import { type Chats, canWarn, due, noteChat, warn } from "./budget-warnings.ts";
import type { Call } from "./calls.ts";
import { loadPricer, type Pricer } from "./cost.ts";
import { ledger } from "./ledger.ts";
import { asStored, type Row } from "./row.ts";
import { noticeUnpriced } from "./unpriced.ts";

/** What this process knows since it last saved. */
interface Known {
  price: Pricer;
  periods: Periods;
  saved: Totals;
  /** `saved` with the calls since. */
  totals: Totals;
  /** Those calls. It stops growing once it is longer than the saved sums remember. */
  unsaved: Row[];
  /** The time of the newest row. */
  newest: number;
  warned: readonly string[];
}

/**
 * Keeps the running sums that all processes share. Calls that come together, in a burst, are added
 * up in memory and saved once, or as soon as a warning is due. One serves one load of the plugin.
 */
export class Budgets {
  /** Rows may have been written while no budget was set, so each process starts by counting them. */
  #known: Known | undefined;
  #isInBurst = false;
  /** The rows were counted during this burst, so the sums need no second opinion. */
  #isFresh = false;
  #saving: Promise<void> | undefined;
  #calendar: Calendar | undefined;
  #chats: Chats = {};

  /** Appends the call to the ledger and counts it. */
  record(ctx: UsageContext, call: Call): Promise<void> | undefined {
    // A row that a recount has seen must not be added as well.
    if (this.#saving) return this.#saving.then(() => this.record(ctx, call));
    const writing = ledger.append(ctx, call);
    const row = asStored(call, ctx.at);
    noteChat(this.#chats, ctx, row.platform);
    if (!this.#isInBurst) ctx.defer(() => this.#endBurst(ctx));
    this.#isInBurst = true;
    const known = this.#knownNow(ctx);
    if (!known) return this.#startWith(ctx, row);
    row.cost = known.price(row);
    noticeUnpriced(ctx, row);
    count(known.totals, known.periods, row);
    known.newest = Math.max(known.newest, row.ts);
    if (known.unsaved.length <= REMEMBERED_CALLS) known.unsaved.push(row);
    return this.#isDue(ctx, known.periods, known.totals, known.warned) ? this.#save(ctx) : writing;
  }

  async #startWith(ctx: UsageContext, row: Row): Promise<void> {
    await this.#save(ctx);
    if (this.#known) noticeUnpriced(ctx, { ...row, cost: this.#known.price(row) });
  }

  async #endBurst(ctx: UsageContext): Promise<void> {
    while (this.#saving) await this.#saving;
    this.#isInBurst = false;
    try {
      if (this.#known?.unsaved.length) await this.#save(ctx);
    } finally {
      this.#isFresh = false;
    }
  }

  #isDue(ctx: UsageContext, periods: Periods, totals: Totals, warned: readonly string[]): boolean {
    return due(periods, totals, warned).length > 0 && canWarn(ctx, this.#chats);
  }

  /** A new day is counted from the rows, unless this burst has shown that it has none yet. */
  #knownNow(ctx: UsageContext): Known | undefined {
    const known = this.#known;
    if (!known) return undefined;
    const [day, month] = known.periods;
    const now = ctx.now();
    if (now >= day.from && now < day.to) return known;
    this.#calendar ??= new Calendar(ctx.timeZone);
    const periods = periodsNow(ctx, this.#calendar);
    if (this.#isFresh && now >= day.to && known.newest < periods[0].from) {
      known.periods = periods;
      known.totals.basis = basisOf(ctx.settings, periods);
      known.totals.daily = nothingSpent();
      if (now >= month.to) known.totals.monthly = nothingSpent();
    } else {
      this.#known = undefined;
    }
    return this.#known;
  }

  #save(ctx: UsageContext): Promise<void> {
    const saved = this.#saveNow(ctx);
    const end = (): void => {
      this.#saving = undefined;
    };
    this.#saving = saved.then(end, end);
    return saved;
  }

  async #saveNow(ctx: UsageContext): Promise<void> {
    const known = this.#knownNow(ctx);
    // After a failure, the next call starts from the rows again.
    this.#known = undefined;
    const periods = known?.periods ?? periodsNow(ctx);
    const price = await loadPricer(ctx);
    // Whoever recounts next must find every row that the sums hold.
    await ledger.flush(ctx);
    this.#known = await ctx.state.update(async (state): Promise<Known> => {
      state.lastDirectChat = this.#chats.lastDirect ?? state.lastDirectChat;
      this.#chats.lastDirect = state.lastDirectChat;
      let totals = known && this.#merged(ctx, known, state);
      let newest = known?.newest ?? 0;
      if (!totals) {
        ({ totals, newest } = await recount(ctx, ledger, periods));
        this.#isFresh = true;
      }
      state.totals = totals;
      await warn(ctx, state, periods, this.#chats);
      const [saved, warned] = [structuredClone(totals), state.warned];
      return {
        price,
        periods,
        saved,
        totals: structuredClone(totals),
        unsaved: [],
        newest,
        warned,
      };
    });
  }

  /** The stored sums with this process's calls, or nothing if the rows have to be counted. */
  #merged(ctx: UsageContext, known: Known, { totals, warned }: State): Totals | undefined {
    const { periods, unsaved } = known;
    if (this.#isFresh && isDeepStrictEqual(totals, known.saved)) return known.totals;
    if (totals?.basis !== known.totals.basis || unsaved.length > REMEMBERED_CALLS) return undefined;
    const counted = new Set(totals.calls);
    for (const row of unsaved) if (!counted.has(row.call)) count(totals, periods, row);
    // The rows, not the running sums, have the last word before anyone is alarmed.
    return this.#isDue(ctx, periods, totals, warned) ? undefined : totals;
  }
}
