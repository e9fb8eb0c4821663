import { perLoad } from "@hermes/plugin-sdk";
import { Budgets } from "./budget.ts";
import { hasBudget, type UsageContext } from "./budget-state.ts";
import type { Call } from "./calls.ts";
import { countTowardsCaps } from "./caps/enforce.ts";
import { hasCaps } from "./caps/meter.ts";
import { ledger } from "./ledger.ts";
import { asStored } from "./row.ts";

const budgetsOf = perLoad(() => new Budgets());

/** Appends a call to the ledger, and counts it towards budgets and caps. */
export function record(ctx: UsageContext, call: Call): Promise<void> | undefined {
  const written = hasBudget(ctx.settings)
    ? budgetsOf(ctx).record(ctx, call)
    : ledger.append(ctx, call);
  if (!hasCaps(ctx)) return written;
  const counted = countTowardsCaps(ctx, asStored(call, ctx.at));
  return Promise.all([written, counted]).then(() => undefined);
}
