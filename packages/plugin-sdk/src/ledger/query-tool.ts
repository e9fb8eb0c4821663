import * as z from "@hermes/plugin-sdk/zod";
import type { Context } from "../context.ts";
import type { LedgerSummary } from "../services/ledgers.ts";
import type { Tool } from "../tool.ts";
import { renderReport } from "./render/render.ts";

/** More would crowd the model's context. */
const MOST_LINES = 200;

const input: z.ZodObject<{
  ledger: z.ZodOptional<z.ZodString>;
  query: z.ZodOptional<z.ZodString>;
}> = z.object({
  ledger: z
    .string()
    .optional()
    .describe("A ledger plugin's name, such as usage-ledger. Leave it out to list the ledgers."),
  query: z
    .string()
    .optional()
    .describe(
      'What would follow its slash command, such as "7d models": a window (12h, 7d, today, yesterday, 2026-06-01, 2026-06, 2026-06-01..2026-06-07, all) and a grouping (one of its own, days, weeks, months or recent). Default: the last 24 hours.',
    ),
});

function describe({ name, title, groups, metrics }: LedgerSummary): string {
  const figures = metrics.map(({ heading }) => heading).join(", ");
  return `${name}: ${title}. Figures: ${figures}. Groupings: ${groups.join(", ")}.`;
}

/** The tool `query_ledger`, for a plugin that has `needs: ["ledgers"]`. */
export const queryLedgerTool: Tool<Context<{ needs: "ledgers" }>, typeof input> = {
  description:
    "Reads the ledgers that this assistant keeps about itself, such as model spend, errors and speed, and returns a table. Use it for true figures instead of guessing. It changes nothing, and shows only what the user may see.",
  input,
  async run({ ledger, query }, { ledgers, signal }) {
    if (!ledger?.trim()) {
      return (await ledgers.list()).map(describe).join("\n") || "No ledger is installed.";
    }
    const { text, report } = await ledgers.ask(ledger, query, { signal });
    if (!report || report.rows.length <= MOST_LINES) return text;
    const note = `These are the first ${MOST_LINES} of ${report.rows.length} lines; the total covers all.`;
    const rows = report.rows.slice(0, MOST_LINES);
    const shortened = { ...report, rows, footer: [note, ...report.footer] };
    return (await renderReport(shortened, { format: "text" })).join("\n\n");
  },
};
