import { setTimeout as sleep } from "node:timers/promises";
import { PluginError } from "@hermes/plugin-sdk";
import { fileStore, type StoredDocument } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import type { UsageContext } from "../budget-state.ts";

const DOCUMENT = "import";
const LEASE_POLL_MS = 100;
const LEASE_PATIENCE_MS = 120_000;

export const IMPORT_FILES = [`${DOCUMENT}.json`, `${DOCUMENT}.lease`];

const schema = z.object({
  /** When the host's books were last read. */
  at: z.number(),
  /** What began before this time comes back only on request. */
  cleared_at: z.number().optional(),
});

export type Progress = z.output<typeof schema>;

/** It is about this home's books, so it stays beside them when the store is shared. */
const documentOf = ({ store, home, name }: UsageContext): StoredDocument =>
  (store.instance ? fileStore(home).forPlugin(name) : store).document(DOCUMENT);

/** `undefined` until the first import has ended. */
export async function readProgress(ctx: UsageContext): Promise<Progress | undefined> {
  const text = await documentOf(ctx).read();
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    // It may have stood for a `clear`, which must not be undone.
    return { at: 0, cleared_at: ctx.now() };
  }
}

export async function saveProgress(ctx: UsageContext, progress: Progress): Promise<void> {
  await documentOf(ctx).update(async () => `${JSON.stringify(progress)}\n`);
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
