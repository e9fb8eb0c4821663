import type { StateDefinition } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

const figures = z.record(z.string(), z.number());

const series = z.object({
  labels: z.array(z.string()),
  /** The counters, by metric key. */
  counted: figures,
  /** The part of them that comes from the open rows. */
  open: figures,
});

/** One ledger's counters. Its rows from `openFrom` on are open: each reading reads them again. */
const tally = z.object({
  /** The settings that the series were made under. */
  shape: z.string(),
  startedAt: z.number(),
  readAt: z.number(),
  recountedAt: z.number(),
  openFrom: z.number(),
  openRows: z.number(),
  /** The time of the ledger's oldest row. */
  oldest: z.number().nullable(),
  series: z.array(series),
});

/** Of the instances that share a store, only `publisher` publishes the ledger, up to `until`. */
const claim = z.object({ publisher: z.string(), until: z.number(), tally });
const claims = z.record(z.string(), claim);

const schema = z.object({
  /** Names this store's series in OTLP, whichever instance sends them. */
  id: z.string().optional(),
  /** By ledger. */
  otlp: claims,
  prometheus: claims,
});

export type Figures = z.infer<typeof figures>;
export type Series = z.infer<typeof series>;
export type Tally = z.infer<typeof tally>;
export type Claim = z.infer<typeof claim>;
export type State = z.infer<typeof schema>;
export type OutletName = Exclude<keyof State, "id">;

export const state: StateDefinition<State> = {
  version: 1,
  schema,
  initial: () => ({ otlp: {}, prometheus: {} }),
};
