import type { Limit } from "@hermes/plugin-sdk/ledger";
import type { UsageContext } from "../budget-state.ts";
import { readingsOf } from "./commands.ts";
import { useOf } from "./messages.ts";
import { hasCaps, meterOf } from "./meter.ts";
import { describeCap } from "./rules.ts";

/** What `/spend caps` shows an owner, for other plugins. */
export async function capsAsLimits(ctx: UsageContext): Promise<Limit[]> {
  if (!hasCaps(ctx)) return [];
  const meter = meterOf(ctx);
  await meter.refresh(ctx);
  return meter.scopes.caps.map((cap) => ({
    title: `Cap of ${describeCap(cap)}`,
    uses: readingsOf(ctx, cap).map((reading) => ({
      name: reading.name || (cap.per === "session" ? "a session" : undefined),
      used: reading.used,
      limit: reading.limit,
      text: useOf(reading),
      resetsAt: cap.per === "session" ? undefined : reading.until,
    })),
  }));
}
