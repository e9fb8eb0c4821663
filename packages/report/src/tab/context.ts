import type { BaseContext, Ledgers } from "@hermes/plugin-sdk";
import type { Clock } from "../windows.ts";

export type TabContext = BaseContext & { ledgers: Ledgers };

export function clockOf(ctx: BaseContext): Clock {
  // An empty or unknown TZ has no name that Intl takes back, and means UTC.
  const local = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const timeZone = ctx.timeZone ?? (local && local !== "Etc/Unknown" ? local : "UTC");
  return { now: ctx.now(), timeZone };
}

/** Such as `28 Oct, 12:00`. */
export function timeText(time: number, ctx: BaseContext): string {
  const { timeZone } = clockOf(ctx);
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" } as const;
  return new Intl.DateTimeFormat("en-GB", { ...parts, timeZone }).format(time * 1000);
}
