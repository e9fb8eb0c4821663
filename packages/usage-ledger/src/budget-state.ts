import { type Context, perLoad, type StateDefinition } from "@hermes/plugin-sdk";
import { Calendar, type LedgerData } from "@hermes/plugin-sdk/ledger";
import * as z from "@hermes/plugin-sdk/zod";
import { formatDollars, NANOS_PER_DOLLAR } from "./cost.ts";
import { PRICE_DATA } from "./price-list.ts";
import { isUnpriced, nanosOf, type Row } from "./row.ts";
import type { Settings } from "./settings.ts";

export const REMEMBERED_CALLS = 32;

const spent = z.object({ nanos: z.number(), unpriced: z.number() });
const address = z.object({
  platform: z.string(),
  chat_id: z.string().optional(),
  thread_id: z.string().optional(),
});

const schema = z.object({
  /** Running sums that every process adds to, so that no call has to read the month again. */
  totals: z
    .object({
      /** The day and prices that they hold for. */
      basis: z.string(),
      daily: spent,
      monthly: spent,
      /** The newest calls counted. Another process may be about to add one of them. */
      calls: z.array(z.string()),
    })
    .optional(),
  warned: z.array(z.string()),
  /** Only in a host that names no owners. */
  lastDirectChat: address.optional(),
});

export type State = z.output<typeof schema>;
export type Totals = NonNullable<State["totals"]>;
export type UsageContext = Context<{
  needs: "send" | "usage" | "profiles";
  settings: Settings;
  state: State;
}>;

export const state: StateDefinition<State> = {
  version: 1,
  schema,
  initial: () => ({ warned: [] }),
};

export interface Period {
  kind: "daily" | "monthly";
  /** `2026-06-30` or `2026-06`. */
  name: string;
  from: number;
  to: number;
  /** In dollars; 0 is no budget. */
  limit: number;
}

export type Periods = readonly [day: Period, month: Period];

export function hasBudget({ daily_budget, monthly_budget }: Settings): boolean {
  return daily_budget > 0 || monthly_budget > 0;
}

export function periodsNow(ctx: UsageContext, calendar = new Calendar(ctx.timeZone)): Periods {
  const day = calendar.dayOf(ctx.now());
  const date = calendar.dateOf(ctx.now());
  const first = day - Number(date.slice(8)) + 1;
  const monthLength = new Date(
    Date.UTC(Number(date.slice(0, 4)), Number(date.slice(5, 7)), 0),
  ).getUTCDate();
  const span = (start: number, days: number): { from: number; to: number } => ({
    from: calendar.startOf(start),
    to: calendar.startOf(start + days),
  });
  return [
    { kind: "daily", name: date, limit: ctx.settings.daily_budget, ...span(day, 1) },
    {
      kind: "monthly",
      name: date.slice(0, 7),
      limit: ctx.settings.monthly_budget,
      ...span(first, monthLength),
    },
  ];
}

export function basisOf({ prices, subscriptions }: Settings, [day]: Periods): string {
  return JSON.stringify([day.from, PRICE_DATA.version, prices, subscriptions]);
}

export function count(totals: Totals, periods: Periods, row: Row): void {
  for (const { kind, from, to } of periods) {
    if (row.ts < from || row.ts >= to) continue;
    totals[kind].nanos += nanosOf(row);
    if (isUnpriced(row)) totals[kind].unpriced++;
  }
  if (totals.calls.push(row.call) > REMEMBERED_CALLS) totals.calls.shift();
}

export const nothingSpent = (): Totals["daily"] => ({ nanos: 0, unpriced: 0 });

/** The sums as the rows give them, and the time of the newest row, which can lie ahead. */
export async function recount(
  ctx: UsageContext,
  rows: LedgerData<Row>,
  periods: Periods,
): Promise<{ totals: Totals; newest: number }> {
  const basis = basisOf(ctx.settings, periods);
  const totals: Totals = { basis, daily: nothingSpent(), monthly: nothingSpent(), calls: [] };
  const [, { name, from }] = periods;
  let newest = 0;
  await rows.scan(
    ctx,
    { label: name, from },
    (row) => {
      count(totals, periods, row);
      newest = Math.max(newest, row.ts);
    },
    { everyone: true },
  );
  return { totals, newest };
}

/** Such as `$4.10 of $5.00 (82%)`. */
export function progress({ kind, limit }: Period, totals: Totals): string {
  const { nanos, unpriced } = totals[kind];
  const percent = Math.floor((100 * nanos) / Math.max(1, Math.round(limit * NANOS_PER_DOLLAR)));
  const amount = formatDollars(nanos / NANOS_PER_DOLLAR);
  return `${unpriced > 0 ? "at least " : ""}${amount} of ${formatDollars(limit)} (${percent}%)`;
}

export const NEVER_BLOCKS = "Budgets only warn; they never block a call.";

/** The running sums hold for one day, so before its first call the rows have to be counted. */
async function currentTotals(
  ctx: UsageContext,
  rows: LedgerData<Row>,
  periods: Periods,
): Promise<Totals> {
  // A damaged state file is reported when a call is counted, and must not cost the report.
  const kept = (await ctx.state.read().catch(() => undefined))?.totals;
  if (kept?.basis === basisOf(ctx.settings, periods)) return kept;
  return (await recount(ctx, rows, periods)).totals;
}

// Reports that are made together share one count.
const underWay = perLoad((): { totals?: Promise<Totals> | undefined } => ({}));

/** The lines about budgets under a report. */
export async function budgetLines(ctx: UsageContext, rows: LedgerData<Row>): Promise<string[]> {
  if (!hasBudget(ctx.settings) || !(await ctx.owners.includes())) return [];
  const periods = periodsNow(ctx);
  const shared = underWay(ctx);
  shared.totals ??= currentTotals(ctx, rows, periods).finally(() => {
    shared.totals = undefined;
  });
  const totals = await shared.totals;
  const parts = periods
    .filter(({ limit }) => limit > 0)
    .map(
      (period) =>
        `${period.kind === "daily" ? "Today's" : "This month's"} budget: ${progress(period, totals)}.`,
    );
  return [[...parts, NEVER_BLOCKS].join(" ")];
}
