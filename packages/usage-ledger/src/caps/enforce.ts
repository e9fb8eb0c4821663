import { type DecisionExtras, type EventWith, perLoad, type Verdicts } from "@hermes/plugin-sdk";
import type { UsageContext } from "../budget-state.ts";
import { asStored, type Row } from "../row.ts";
import { tellOwner } from "../tell-owner.ts";
import { noticeUnpriced } from "../unpriced.ts";
import { type Caller, whoseFields } from "../whose.ts";
import { alarmOf, refusalOf } from "./messages.ts";
import { hasCaps, isReached, meterOf, type Reading } from "./meter.ts";
import { spanOf } from "./scopes.ts";
import type { Sums } from "./sums.ts";

export const CHECK_READS = ["session_id", "platform", "caller"] as const;

/** What this process has said or is saying, which also serves while the store is away. */
const saidHere = perLoad(() => new Map<string, number>());

/** A call by `caller` that used nothing, by which to find their scopes. */
export function emptyCallBy(ctx: UsageContext, caller: Caller, session?: string): Row {
  const whose = whoseFields(caller, ctx.settings.names);
  const { platform, root_session_id } = caller;
  return asStored({ ...whose, platform, session: root_session_id ?? session }, ctx.now());
}

/** One stop of one scope. Each run of a job is a session, so those count as one a day. */
function occasionOf(ctx: UsageContext, reading: Reading, row: Row): [string, until: number] {
  const { cap, key, limit, until } = reading;
  if (cap.per !== "session" || !row.job) return [`${key} ${limit}`, until];
  const { to } = spanOf(meterOf(ctx).scopes.calendar, "day", ctx.now());
  return [`${cap.kind}/${row.job}/${to} ${limit}`, to];
}

/** True the first time that this process is about to say `what`, unless another has said it. */
function isNews(ctx: UsageContext, what: string, until: number): boolean {
  const said = saidHere(ctx);
  if (said.has(what) || what in meterOf(ctx).sums.said) return false;
  for (const [earlier, end] of said) if (end <= ctx.now()) said.delete(earlier);
  said.set(what, until);
  return true;
}

function claim(sums: Sums, what: string, until: number): boolean {
  const isFirst = !(what in sums.said);
  sums.said[what] = until;
  return isFirst;
}

async function tellOnce(ctx: UsageContext, reading: Reading, row: Row): Promise<void> {
  const { key, limit, name, until } = reading;
  const occasion = occasionOf(ctx, reading, row);
  if (reading.told?.limit === limit || !isNews(ctx, ...occasion)) return;
  const isFirst = await meterOf(ctx)
    .change(ctx, (sums) => {
      const counter = sums.counters[key] ?? { used: 0, name, until };
      sums.counters[key] = { ...counter, told: { limit, at: ctx.now() } };
      return counter.told?.limit !== limit && (!row.job || claim(sums, ...occasion));
    })
    .catch(() => true);
  if (isFirst) await tellOwner(ctx, `cap ${occasion[0]}`, await alarmOf(ctx, reading, row));
}

/** The one that holds longest comes first. */
export function reachedBy(ctx: UsageContext, row: Row): Reading[] {
  const meter = meterOf(ctx);
  const endOf = ({ cap, until }: Reading): number => (cap.per === "session" ? 0 : until);
  return meter.scopes
    .of(row)
    .map((scope) => meter.reading(scope))
    .filter(isReached)
    .sort((a, b) => endOf(b) - endOf(a));
}

/** Counts a recorded call, for this process at once and for all others when its burst ends. */
export async function countTowardsCaps(ctx: UsageContext, row: Row): Promise<void> {
  const meter = meterOf(ctx);
  row.cost = (await meter.loadPrices(ctx))(row);
  noticeUnpriced(ctx, row);
  if (!meter.add(row)) return;
  ctx.defer(async () => {
    await meter.save(ctx);
    for (const reading of reachedBy(ctx, row)) {
      if (reading.until > ctx.now()) await tellOnce(ctx, reading, row);
    }
  });
}

export async function checkCaps(
  event: EventWith<"llm_execution", (typeof CHECK_READS)[number]>,
  ctx: UsageContext & DecisionExtras,
): Promise<Verdicts["llm_execution"] | undefined> {
  if (!hasCaps(ctx)) return undefined;
  const meter = meterOf(ctx);
  // The earlier calls are counted by now, and other sessions need not wait for the store.
  ctx.stepAside();
  await meter.refresh(ctx);
  const row = emptyCallBy(ctx, event.caller ?? {}, event.session_id);
  const reached = reachedBy(ctx, row);
  for (const reading of reached) ctx.background(() => tellOnce(ctx, reading, row));
  const [longest] = reached;
  if (!longest) return undefined;
  const verdict = { action: "block", message: refusalOf(ctx, longest) } as const;
  // A subagent's reply goes to its job, which has yet to post the refusal.
  if (!row.job || event.platform === "subagent") return verdict;
  const [occasion, until] = occasionOf(ctx, longest, row);
  const refusal = `${occasion} refused ${row.job}`;
  if (!isNews(ctx, refusal, until)) return { ...verdict, isRepeat: true };
  ctx.background(() => meter.change(ctx, (sums) => void claim(sums, refusal, until)));
  return { ...verdict, isRepeat: false };
}
