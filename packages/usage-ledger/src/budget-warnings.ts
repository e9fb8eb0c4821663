import { type Address, type Delivery, perLoad } from "@hermes/plugin-sdk";
import {
  NEVER_BLOCKS,
  type Period,
  type Periods,
  progress,
  type State,
  type Totals,
  type UsageContext,
} from "./budget-state.ts";
import { NANOS_PER_DOLLAR } from "./cost.ts";

/** In percent: 80, 100, and each doubling after that. */
const THRESHOLDS = [80, ...Array.from({ length: 30 }, (_, doublings) => 100 * 2 ** doublings)];
export const REMEMBERED_WARNINGS = 200;

// Nobody reads these as a chat, and a webhook's reply can be a public comment.
const NOT_CHATS = /^(?:cli|tui|local|cron|subagent|acp|api_server|unknown|.*webhook)$/;
const SHARED_CHATS = ["group", "forum", "channel", "thread"];

// The limit is part of the key, so a raised budget warns afresh.
const keyOf = ({ name, limit }: Period, percent: number): string => `${name} ${limit} ${percent}`;

/** For each budget, the highest threshold reached, unless it has been warned about. */
export function due(
  periods: Periods,
  totals: Totals,
  warned: readonly string[],
): [Period, number][] {
  const found: [Period, number][] = [];
  for (const period of periods) {
    const limit = Math.round(period.limit * NANOS_PER_DOLLAR);
    const next = THRESHOLDS.findIndex((at) => totals[period.kind].nanos * 100 < limit * at);
    const reached = limit > 0 && next !== 0 ? THRESHOLDS.at(next < 0 ? -1 : next - 1) : undefined;
    if (reached && !warned.includes(keyOf(period, reached))) found.push([period, reached]);
  }
  return found;
}

function warningText(period: Period, percent: number, totals: Totals): string {
  const headline =
    percent < 100
      ? `${percent}% of your ${period.kind} budget is used`
      : `Your ${period.kind} budget is used up${percent > 100 ? ` ${percent / 100} times over` : ""}`;
  const command = period.kind === "daily" ? "/spend today" : `/spend ${period.name}`;
  return `${headline}: ${progress(period, totals)}, by estimate. ${NEVER_BLOCKS} Details: ${command}`;
}

const refusedIn = perLoad(() => new Set<string>());
const nameOf = ({ platform, chat_id }: Address): string => `${platform}:${chat_id}`;

/** The chats that a call came from, for a host that names no owners and a user who names no chat. */
export interface Chats {
  here?: Address | undefined;
  lastDirect?: Address | undefined;
}

export function noteChat(chats: Chats, ctx: UsageContext, platformOfCall: string): void {
  if (ctx.settings.warn_to || ctx.host.has("owners")) return;
  const { platform = platformOfCall, chat_id, thread_id, chat_type = "" } = ctx.origin;
  // Without a chat id, the platform's home channel gets it.
  chats.here = NOT_CHATS.test(platform) ? undefined : { platform, chat_id, thread_id };
  if (chats.here && chat_id && !SHARED_CHATS.includes(chat_type)) chats.lastDirect = chats.here;
}

/** Spending is private, so a direct chat comes before a shared one. */
function chosenChat(ctx: UsageContext, { here, lastDirect }: Chats): Address | undefined {
  const { warn_to } = ctx.settings;
  const named = warn_to && {
    platform: warn_to.platform,
    chat_id: warn_to.chat_id?.toString(),
    thread_id: warn_to.thread_id?.toString(),
  };
  const candidates = named || ctx.host.has("owners") ? [named] : [lastDirect, here];
  return candidates.find((to) => to && !refusedIn(ctx).has(nameOf(to)));
}

export async function recipientOf(ctx: UsageContext, chats: Chats): Promise<Address | undefined> {
  return (
    chosenChat(ctx, chats) ??
    (await ctx.owners.chats()).find((chat) => !refusedIn(ctx).has(nameOf(chat)))
  );
}

/** If not, a warning waits for a call from a chat. */
export function canWarn(ctx: UsageContext, chats: Chats): boolean {
  return ctx.host.has("owners") || chosenChat(ctx, chats) !== undefined;
}

/** Sends what is due and notes it in `state`. A notice stands in where no owner can be reached. */
export async function warn(
  ctx: UsageContext,
  state: State,
  periods: Periods,
  chats: Chats,
): Promise<void> {
  const { totals, warned } = state;
  if (!totals || !canWarn(ctx, chats)) return;
  for (const [period, percent] of due(periods, totals, warned)) {
    const [key, text] = [keyOf(period, percent), warningText(period, percent, totals)];
    const to = await recipientOf(ctx, chats);
    if (to) await ctx.outbox.add({ to, key, text });
    else ctx.notice(`budget ${key}`, `${period.name}: ${text}`);
    const passed = THRESHOLDS.filter((at) => at <= percent).map((at) => keyOf(period, at));
    state.warned = [...new Set([...state.warned, ...passed])].slice(-REMEMBERED_WARNINGS);
  }
}

/** A warning that a chat refused is owed again, to the next chat that can take it. */
export async function noteDelivery(
  ctx: UsageContext,
  { status, key, to }: Delivery,
): Promise<void> {
  if (status === "sent") return;
  refusedIn(ctx).add(nameOf(to));
  await ctx.state.update((state) => {
    state.warned = state.warned.filter((each) => each !== key);
  });
}
