import { field, type RowInput, type RowOf } from "@hermes/plugin-sdk/ledger";

export const MAIN_TASK = "main";

export const ROW = {
  /** The same for a second delivery of a call, and different for a retry. */
  call: field.id(),
  session: field.hash(),
  platform: field.label(40, "unknown"),
  task: field.label(80, "unknown"),
  provider: field.label(200, "unknown"),
  model: field.label(200, "unknown"),
  /** Empty unless it differs from `model`. */
  response_model: field.label(200),
  billing: field.label(40),
  failed: field.flag(),
  has_usage: field.flag(),
  /** Without the cached tokens, as Hermes counts. */
  input_tokens: field.count(),
  output_tokens: field.count(),
  cache_read_tokens: field.count(),
  cache_write_tokens: field.count(),
  /** Part of `output_tokens`. */
  reasoning_tokens: field.count(),
  /** Worked out for each report, so that a corrected price corrects the past. */
  cost: field.computed<Cost>("unpriced"),
};

/** Whole billionths of a dollar, or why there is no figure. */
export type Cost = number | "subscription" | "unpriced" | "unreported";
export type Row = RowOf<typeof ROW>;

export const isUnpriced = ({ cost }: Row): boolean => cost === "unpriced" || cost === "unreported";
export const nanosOf = ({ cost }: Row): number => (typeof cost === "number" ? cost : 0);

/** The row that a report will read for `input`. */
export function asStored(input: RowInput<typeof ROW>, at: number): Row {
  const values = Object.entries(ROW).map(([name, { write }]) => [
    name,
    write(input[name as keyof typeof input] as never),
  ]);
  return { ...Object.fromEntries(values), ts: input.ts || at };
}
