import type { Address, Delivery } from "@hermes/plugin-sdk";
import {
  basisOf,
  count,
  NEVER_BLOCKS,
  type Period,
  type Periods,
  periodsNow,
  progress,
  recount,
  type State,
  type Totals,
  type UsageContext,
} from "./budget-state.ts";
import { loadPricer, NANOS_PER_DOLLAR } from "./cost.ts";
import { ledger } from "./ledger.ts";
import type { Row } from "./row.ts";

const THRESHOLDS = [80, 100] as const;
const REMEMBERED_WARNINGS = 200;

// Nobody reads these as a chat, and a webhook's reply can be a public comment.
const NOT_CHATS = /^(?:cli|tui|local|cron|subagent|acp|api_server|unknown|.*webhook)$/;
const SHARED_CHATS = ["group", "forum", "channel", "thread"];

// The limit is part of the key, so a raised budget warns afresh.
const keyOf = ({ name, limit }: Period, percent: number): string => `${name} ${limit} ${percent}`;

/** For each budget, the highest threshold reached, unless it has been warned about. */
function due(periods: Periods, totals: Totals, warned: string[]): [Period, number][] {
  return periods.flatMap((period): [Period, number][] => {
    const limit = Math.round(period.limit * NANOS_PER_DOLLAR);
    const reached = THRESHOLDS.findLast((at) => totals[period.kind].nanos * 100 >= limit * at);
    return limit > 0 && reached && !warned.includes(keyOf(period, reached))
      ? [[period, reached]]
      : [];
  });
}

function warningText(period: Period, percent: number, totals: Totals): string {
  const headline =
    percent < 100
      ? `${percent}% of your ${period.kind} budget is used`
      : `Your ${period.kind} budget is used up`;
  const command = period.kind === "daily" ? "/spend today" : `/spend ${period.name}`;
  return `${headline}: ${progress(period, totals)}, by estimate. ${NEVER_BLOCKS} Details: ${command}`;
}

/** Keeps the running sums and sends each warning once. One serves one load of the plugin. */
export class Budgets {
  /** Rows may have been written while no budget was set, so each process counts for itself once. */
  #hasCounted = false;
  readonly #refused = new Set<string>();

  /** Call it after `row` has been appended. */
  async note(ctx: UsageContext, row: Row): Promise<void> {
    const periods = periodsNow(ctx);
    const priced = { ...row, cost: (await loadPricer(ctx.settings))(row) };
    // Whoever recounts next must find every row that the sums hold.
    await ledger.flush(ctx);
    await ctx.state.update(async (state) => {
      const kept = state.totals;
      const isKept = this.#hasCounted && kept?.basis === basisOf(ctx.settings, periods);
      let totals = kept && isKept ? kept : await recount(ctx, ledger, periods);
      if (isKept && !totals.calls.includes(row.call)) count(totals, periods, priced);
      const to = this.#destination(ctx, state, row);
      // The rows, not the running sums, have the last word before anyone is alarmed.
      if (to && isKept && due(periods, totals, state.warned).length > 0) {
        totals = await recount(ctx, ledger, periods);
      }
      state.totals = totals;
      if (!to) return;
      for (const [period, percent] of due(periods, totals, state.warned)) {
        const key = keyOf(period, percent);
        await ctx.outbox.add({ to, key, text: warningText(period, percent, totals) });
        const passed = THRESHOLDS.filter((at) => at <= percent).map((at) => keyOf(period, at));
        state.warned = [...new Set([...state.warned, ...passed])].slice(-REMEMBERED_WARNINGS);
      }
    });
    this.#hasCounted = true;
  }

  /** A warning that a chat refused is owed again, to the next chat that can take it. */
  async delivered(ctx: UsageContext, { status, key, to }: Delivery): Promise<void> {
    if (status === "sent") return;
    this.#refused.add(`${to.platform}:${to.chat_id}`);
    await ctx.state.update((state) => {
      state.warned = state.warned.filter((each) => each !== key);
    });
  }

  /** Spending is private, so a direct chat comes before a shared one. Notes the chat in `state`. */
  #destination(ctx: UsageContext, state: State, row: Row): Address | undefined {
    const { warn_to } = ctx.settings;
    const { platform = row.platform, chat_id, thread_id, chat_type = "" } = ctx.origin;
    // Without a chat id, the platform's home channel gets it.
    const here = NOT_CHATS.test(platform) ? undefined : { platform, chat_id, thread_id };
    const isDirect = here && chat_id && !SHARED_CHATS.includes(chat_type);
    if (isDirect && !warn_to) state.lastDirectChat = here;
    const candidates = warn_to
      ? [
          {
            ...warn_to,
            chat_id: warn_to.chat_id?.toString(),
            thread_id: warn_to.thread_id?.toString(),
          },
        ]
      : [state.lastDirectChat, here];
    return candidates.find((to) => to && !this.#refused.has(`${to.platform}:${to.chat_id}`));
  }
}
