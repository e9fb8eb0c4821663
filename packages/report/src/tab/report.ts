import { errorMessage } from "@hermes/plugin-sdk";
import type { Limit } from "@hermes/plugin-sdk/ledger";
import { gather, type Overview } from "../gather.ts";
import { label, pageView } from "../page-data.ts";
import { FULL_PAGE } from "../page-limits.ts";
import type { Span } from "../windows.ts";
import { clockOf, type TabContext, timeText } from "./context.ts";
import type { TabLimit, TabReport } from "./types.ts";

const MOST_USES = 5;

function tabLimit({ title, uses }: Limit, ctx: TabContext): TabLimit {
  return {
    title: label(title),
    uses: uses.slice(0, MOST_USES).map(({ name = "", used, limit, text, resetsAt }) => ({
      name: label(name),
      text: label(text),
      fraction: used >= limit ? 1 : used / limit,
      isReached: used >= limit,
      note: resetsAt ? `resets ${timeText(resetsAt, ctx)}` : "",
    })),
    cut: uses.length > MOST_USES ? `And ${uses.length - MOST_USES} with more left.` : undefined,
  };
}

export async function tabReport(span: Span, ctx: TabContext): Promise<TabReport> {
  const clock = clockOf(ctx);
  const { ledgers, failures } = await ctx.ledgers.open();
  const limits: Limit[] = [];
  for (const { name, data } of ledgers) {
    try {
      limits.push(...((await data.limits?.(ctx)) ?? []));
    } catch (error) {
      failures.push({ ledger: name, message: `Its caps are left out: ${errorMessage(error)}` });
    }
  }
  const [overview] = await gather({
    ledgers,
    failures,
    spans: [span],
    clock,
    withAllGroups: true,
    isForPage: true,
  });
  return {
    made: `${timeText(clock.now, ctx)}, ${clock.timeZone}`,
    view: pageView(overview as Overview, clock.timeZone, FULL_PAGE),
    limits: limits.map((limit) => tabLimit(limit, ctx)),
    hasTimelines: ledgers.some(({ data }) => data.timelines),
  };
}
