import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorMessage, type PastUsage, perLoad } from "@hermes/plugin-sdk";
import { billingOf } from "../billing.ts";
import type { UsageContext } from "../budget-state.ts";
import type { Call } from "../calls.ts";
import { hasCaps, meterOf } from "../caps/meter.ts";
import { ledger } from "../ledger.ts";
import { whoseFields } from "../whose.ts";
import { alone, type Progress, readProgress, saveProgress } from "./progress.ts";
import { taskOf, Unrecorded } from "./unrecorded.ts";

/** The host books a call before any plugin hears of it. Its row has this long to arrive. */
export const SETTLE_SECONDS = 20;
const FIRST_ROW_SECONDS = 2;
const ROWS_AT_A_TIME = 100;
const NOTICE = "import";

/** The host's books at one moment. */
export interface Snapshot {
  entries: PastUsage[];
  at: number;
}

export interface Imported {
  added: PastUsage[];
  /** Entries so new that their rows may still be on the way. */
  unsettled: PastUsage[];
  /** When the ledger began to record. */
  since: number;
}

export async function takeSnapshot(ctx: UsageContext): Promise<Snapshot | undefined> {
  const entries = await ctx.usage.history?.();
  return entries && { entries, at: ctx.now() };
}

export function callOf(entry: PastUsage, keepsNames: boolean): Call {
  const { session_id, platform, provider, model, base_url } = entry;
  return {
    ...whoseFields(entry.starter, keepsNames),
    // Dated at its end, months of one chat would use up today's budget or cap.
    ts: entry.first_at,
    call: randomUUID(),
    session: session_id,
    root: entry.root_session_id,
    root_platform: entry.root_session_id && entry.starter.platform,
    platform,
    task: taskOf(entry),
    provider,
    model,
    billing: billingOf(provider, base_url),
    has_usage: true,
    input_tokens: entry.input_tokens,
    output_tokens: entry.output_tokens,
    cache_read_tokens: entry.cache_read_tokens,
    cache_write_tokens: entry.cache_write_tokens,
    reasoning_tokens: entry.reasoning_tokens,
    reported_usd: entry.cost_usd,
    host_usd: entry.estimated_usd,
    imported_calls: Math.max(1, entry.calls),
  };
}

/** Adds what the snapshot has and the ledger lacks. Call it `alone`. */
export async function importSnapshot(
  ctx: UsageContext,
  { entries, at }: Snapshot,
): Promise<Imported> {
  if (entries.length === 0) return { added: [], unsettled: [], since: at };
  const settledUntil = ctx.now() - SETTLE_SECONDS;
  const unrecorded = new Unrecorded(entries);
  let since = at - FIRST_ROW_SECONDS;
  await ledger.flush(ctx);
  await ledger.scan(
    ctx,
    { label: "all" },
    (row) => {
      if (row.imported_calls === 0) since = Math.min(since, row.ts);
      if (row.ts <= at || row.imported_calls > 0) unrecorded.subtract(row);
    },
    { everyone: true },
  );
  const imported: Imported = { added: [], unsettled: [], since };
  for (const [index, entry] of unrecorded.remaining().entries()) {
    // An append need not yield, and turns wait on this thread.
    if (index % ROWS_AT_A_TIME === 0) await nextTurn();
    const lastAt = Math.min(entry.last_at, at);
    const isSettled = lastAt < since || lastAt <= settledUntil;
    imported[isSettled ? "added" : "unsettled"].push(entry);
    if (isSettled) await ledger.append(ctx, callOf(entry, ctx.settings.names));
  }
  await ledger.flush(ctx);
  if (imported.added.length > 0) await forgetSums(ctx);
  return imported;
}

async function forgetSums(ctx: UsageContext): Promise<void> {
  if (hasCaps(ctx)) await meterOf(ctx).recount(ctx);
  if (!(await ctx.state.read()).totals) return;
  await ctx.state.update((state) => {
    state.totals = undefined;
  });
}

const isDone = async (ctx: UsageContext): Promise<boolean> =>
  (await readProgress(ctx)) !== undefined;

/** From now on, history is imported only on request. */
export async function markDone(ctx: UsageContext, progress: Progress): Promise<void> {
  await saveProgress(ctx, progress);
  ctx.notice(NOTICE, undefined);
}

export async function importUnlessDone(ctx: UsageContext, earlier?: Snapshot): Promise<void> {
  try {
    if (await isDone(ctx)) return;
    // `store copy in` may yet bring those rows, and their calls would then count twice.
    if (ctx.store.instance && existsSync(join(ctx.dataDir, ledger.file))) {
      return await markDone(ctx, { at: ctx.now(), cleared_at: ctx.now() });
    }
    const snapshot = earlier ?? (await takeSnapshot(ctx));
    if (!snapshot) return;
    await alone(ctx, async () => {
      if (await isDone(ctx)) return;
      const { unsettled, since } = await importSnapshot(ctx, snapshot);
      const isWhole = !unsettled.some(({ first_at }) => first_at < since);
      if (isWhole) return markDone(ctx, { at: snapshot.at });
      ctx.after(SETTLE_SECONDS, () => importUnlessDone(ctx, snapshot));
    });
  } catch (error) {
    ctx.notice(
      NOTICE,
      `Earlier usage is missing from /spend: ${errorMessage(error)}. To try again: hermes usage-ledger import`,
    );
  }
}

const firstImportOf = perLoad((): { finished?: Promise<void> } => ({}));

/** Starts the import of a home's first start, once in a process. It never rejects. */
export function importOnce(ctx: UsageContext): Promise<void> | undefined {
  const first = firstImportOf(ctx);
  if (!first.finished && ctx.usage.history) {
    first.finished = new Promise((resolve) => {
      ctx.background(() => importUnlessDone(ctx).finally(resolve));
    });
  }
  return first.finished;
}

/** Deletes the rows in such a way that no start brings them back. */
export function withoutReimport<T>(ctx: UsageContext, clear: () => Promise<T>): Promise<T> {
  if (!ctx.usage.history) return clear();
  return alone(ctx, async () => {
    const reply = await clear();
    await markDone(ctx, { at: ctx.now(), cleared_at: ctx.now() });
    return reply;
  });
}
