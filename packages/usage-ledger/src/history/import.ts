import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, type PastUsage, PluginError, perLoad } from "@hermes/plugin-sdk";
import { billingOf } from "../billing.ts";
import type { UsageContext } from "../budget-state.ts";
import type { Call } from "../calls.ts";
import { hasCaps, meterOf } from "../caps/meter.ts";
import { ledger } from "../ledger.ts";
import { whoseFields } from "../whose.ts";
import { taskOf, Unrecorded } from "./unrecorded.ts";

/** The host books a call before any plugin hears of it. Its row has this long to arrive. */
export const SETTLE_SECONDS = 20;
const FIRST_ROW_SECONDS = 2;
const LEASE_POLL_MS = 100;
const LEASE_PATIENCE_MS = 120_000;
const DOCUMENT = "import";

export const IMPORT_FILES = [`${DOCUMENT}.json`, `${DOCUMENT}.lease`];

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

function callOf(entry: PastUsage, keepsNames: boolean): Call {
  const { session_id, platform, provider, model, base_url } = entry;
  return {
    ...whoseFields(entry.starter, keepsNames),
    // Dated at its end, months of one chat would use up today's budget or cap.
    ts: entry.first_at,
    call: randomUUID(),
    session: session_id,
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

/** Runs `task` while no other process imports or clears. */
export async function alone<T>(ctx: UsageContext, task: () => Promise<T>): Promise<T> {
  for (let waited = 0; waited < LEASE_PATIENCE_MS; waited += LEASE_POLL_MS) {
    const lease = await ctx.store.lease(DOCUMENT);
    if (lease) return task().finally(() => lease.release());
    await sleep(LEASE_POLL_MS);
  }
  throw new PluginError("timeout", "another process is still importing; try again later");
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
  for (const entry of unrecorded.remaining()) {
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
  (await ctx.store.document(DOCUMENT).read()) !== undefined;

/** From now on, history is imported only on request. */
export async function markDone(ctx: UsageContext): Promise<void> {
  await ctx.store.document(DOCUMENT).update(async () => `${JSON.stringify({ at: ctx.now() })}\n`);
  ctx.notice(DOCUMENT, undefined);
}

async function importUnlessDone(ctx: UsageContext, earlier?: Snapshot): Promise<void> {
  try {
    if (await isDone(ctx)) return;
    const snapshot = earlier ?? (await takeSnapshot(ctx));
    if (!snapshot) return;
    await alone(ctx, async () => {
      if (await isDone(ctx)) return;
      const { unsettled, since } = await importSnapshot(ctx, snapshot);
      if (!unsettled.some(({ first_at }) => first_at < since)) return markDone(ctx);
      ctx.after(SETTLE_SECONDS, () => importUnlessDone(ctx, snapshot));
    });
  } catch (error) {
    ctx.notice(
      DOCUMENT,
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
    await markDone(ctx);
    return reply;
  });
}
