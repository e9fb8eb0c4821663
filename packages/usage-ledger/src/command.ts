import type { Command, CommandExtras, Reply } from "@hermes/plugin-sdk";
import type { UsageContext } from "./budget-state.ts";
import { allowMore, keepingCaps, showCaps } from "./caps/commands.ts";
import { importOnce, withoutReimport } from "./history/import.ts";
import { catchUpOnSideCalls } from "./history/side-calls.ts";
import { ledger } from "./ledger.ts";

const report = ledger.slashCommand("Tokens and estimated cost of model calls");

const CAPS_HELP =
  "/spend caps shows how much of each cap is used. An owner's /spend allow 5 adds to the one that was hit.";

async function clear(args: string, ctx: UsageContext & CommandExtras): Promise<Reply> {
  const reply = await withoutReimport(ctx, async () => report.run(args, ctx));
  if ((await ctx.state.read()).totals) {
    await ctx.state.update((stored) => {
      stored.totals = undefined;
      stored.lastDirectChat = undefined;
    });
  }
  return reply;
}

export const spend: Command<UsageContext> = {
  ...report,
  argumentHint: "[7d|today|all] [models|users|jobs|recent] [caps|allow 5]",
  ownerOnly: ["clear", "allow"],
  async run(args, ctx) {
    await importOnce(ctx);
    await catchUpOnSideCalls(ctx);
    const [first = "", ...rest] = args.trim().split(/\s+/);
    const word = first.toLowerCase();
    if (word === "caps") return showCaps(rest.join(" "), ctx);
    if (word === "allow") return allowMore(rest.join(" "), ctx);
    if (/^(?:\s*clear)+\s*$/i.test(args)) return keepingCaps(ctx, () => clear(args, ctx));
    const reply = await report.run(args, ctx);
    return ["help", "-h", "--help"].includes(word) ? `${reply}\n\n${CAPS_HELP}` : reply;
  },
};
