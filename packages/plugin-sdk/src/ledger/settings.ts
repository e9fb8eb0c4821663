import * as z from "@hermes/plugin-sdk/zod";
import type { BaseContext } from "../context.ts";

export const DEFAULT_HISTORY_MB = 50;

/** The settings that every ledger has. */
export function ledgerSettings(): { history_mb: z.ZodDefault<z.ZodNumber> } {
  return {
    history_mb: z
      .number()
      .min(0)
      .default(DEFAULT_HISTORY_MB)
      .describe(
        "Megabytes of compressed history to keep. 0 keeps enough for the newest 5,000 rows.",
      ),
  };
}

export function historyBytes(ctx: BaseContext): number {
  const { settings } = ctx as { settings?: { history_mb?: number } };
  return (settings?.history_mb ?? DEFAULT_HISTORY_MB) * 1_000_000;
}
