import { type Page, PluginError } from "@hermes/plugin-sdk";
import script from "#tab-script";
import { askedSpan } from "../windows.ts";
import { clockOf, type TabContext } from "./context.ts";
import { tabReport } from "./report.ts";
import { tabTimeline, tabTurns } from "./turns.ts";

/** The report as a plugin's `page`. The plugin needs `ledgers`. */
export function reportPage(title: string): Page<TabContext> {
  return {
    title,
    script,
    data({ part = "report", window = "7d", order = "recent", id = "" }, ctx) {
      const span = askedSpan([window], clockOf(ctx));
      if (part === "report") return tabReport(span, ctx);
      if (part === "turns") return tabTurns(span.window, order, ctx);
      if (part === "turn") return tabTimeline(id, ctx);
      throw new PluginError("usage", "The part must be report, turns or turn.");
    },
  };
}
