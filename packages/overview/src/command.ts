import type { BaseContext, Command } from "@hermes/plugin-sdk";
import { parseWindow, renderScreen, unknownOption } from "@hermes/plugin-sdk/ledger";
import { askedSpan, type Clock } from "@hermes/report";
import { overviewScreen } from "./screen.ts";
import type { OverviewContext } from "./settings.ts";

const HELP = [
  "/overview shows every ledger for the last 7 days, against the 7 days before.",
  "Give another window, such as 24h, 30d, today, yesterday, 2026-06, 2026-06-01..2026-06-07 or all. Add wide for the earlier figures.",
].join("\n");

export function clockOf(ctx: BaseContext): Clock {
  const timeZone = ctx.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { now: ctx.now(), timeZone };
}

export const overview: Command<OverviewContext> = {
  description: "Spend, errors, speed and more on one screen, and what changed",
  argumentHint: "[7d|today|30d]",
  async run(args, ctx) {
    const clock = clockOf(ctx);
    const typed = args.toLowerCase().split(/\s+/).filter(Boolean);
    if (typed.includes("help")) return HELP;
    const words = typed.filter((word) => word !== "wide");
    const unknown = words.find((word) => !parseWindow(word, clock.now, clock.timeZone));
    if (unknown) throw unknownOption(unknown, HELP, ctx.format);
    const isWide = typed.includes("wide");
    const look = {
      span: askedSpan(words, clock),
      clock,
      heading: "Overview",
      isShort: ctx.format === "chat" && !isWide,
    };
    return renderScreen(await overviewScreen(ctx.ledgers, look), { ...ctx, isWide });
  },
};
