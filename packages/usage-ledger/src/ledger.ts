import { cutText, singleLine } from "@hermes/plugin-sdk";
import {
  type Cell,
  combine,
  count,
  counted,
  createLedger,
  type Format,
  formats,
  type Ledger,
  type Measure,
  type MetricDeclaration,
  type Preparation,
  type Role,
  sum,
} from "@hermes/plugin-sdk/ledger";
import { budgetLines, type UsageContext } from "./budget-state.ts";
import { formatDollars, loadPricer, NANOS_PER_DOLLAR } from "./cost.ts";
import { PRICE_DATA } from "./price-list.ts";
import { isUnpriced, MAIN_TASK, nanosOf, ROW, type Row } from "./row.ts";

const MOST_NAMED_MODELS = 3;

const usd: Format = { unit: "usd", text: formatDollars };

const tokensOf = (row: Row): number =>
  row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens;

function tokens(role: Extract<Role, `${string}_tokens`>, meaning: string): MetricDeclaration<Row> {
  return { of: sum(role, formats.thousands), meaning, role };
}

function costCell(nanos: number, priced: number, unpriced: number): Cell {
  if (priced === 0) return { value: null, text: unpriced > 0 ? "unpriced" : "plan" };
  const value = nanos / NANOS_PER_DOLLAR;
  const partial = unpriced > 0;
  return { value, text: formatDollars(value) + (partial ? "+" : ""), partial };
}

// A failed attempt costs nothing, but says nothing about whether its model has a price.
const isPriced = (row: Row): boolean => typeof row.cost === "number" && row.has_usage;

const cost: Measure<Row> = combine(
  [
    sum<Row>(nanosOf),
    count<Row>(isPriced),
    count<Row>(isUnpriced),
    count<Row>((row) => row.cost === "subscription"),
  ],
  (nanos, priced, unpriced, onPlan) =>
    priced + unpriced + onPlan === 0 ? null : costCell(nanos, priced, unpriced),
  usd,
);

async function prepare(ctx: UsageContext): Promise<Preparation<Row>> {
  const price = await loadPricer(ctx.settings);
  const calls = { subscription: 0, unpriced: 0, unreported: 0 };
  const unknownModels = new Set<string>();
  let isEmpty = true;
  return {
    each(row) {
      isEmpty = false;
      row.cost = price(row);
      if (typeof row.cost === "string") calls[row.cost]++;
      if (row.cost === "unpriced" && unknownModels.size <= MOST_NAMED_MODELS) {
        unknownModels.add(row.model);
      }
    },
    async footer() {
      const budgets = await budgetLines(ctx, ledger);
      if (isEmpty) return budgets;
      const names = [...unknownModels].map((name, index) =>
        index < MOST_NAMED_MODELS ? cutText(singleLine(name), 60, "…") : "others",
      );
      const own = ctx.settings.prices.length > 0 ? " and your own" : "";
      return [
        `Costs are estimates in US dollars, from list prices of ${PRICE_DATA.date}${own}.`,
        calls.unpriced > 0 &&
          `The total is partial: no price is known for ${counted(calls.unpriced, "call")} (${names.join(", ")}). Add it to the prices setting.`,
        calls.unreported > 0 &&
          `The total is partial: ${counted(calls.unreported, "call")} came without token counts.`,
        calls.subscription > 0 &&
          `A subscription (plan) covers ${counted(calls.subscription, "call")}; its fee is not included.`,
        ...budgets,
      ].filter((line) => line !== false);
    },
  };
}

export const ledger: Ledger<typeof ROW> = createLedger({
  command: "spend",
  file: "usage.jsonl",
  title: "Model spend",
  noun: "call",
  hooks: ["post_api_request", "post_auxiliary_call"],
  row: ROW,
  session: "session",
  groups: {
    models: "model",
    providers: "provider",
    tasks: "task",
    platforms: "platform",
    comparison: {
      by: "model",
      heading: "model",
      unlisted: true,
      summary: ["calls", "main_calls", "tokens", "cost", "unpriced"],
    },
  },
  metrics: {
    calls: { of: count(), meaning: "Model calls, side calls included", role: "calls" },
    main_calls: {
      of: count((row) => row.task === MAIN_TASK),
      meaning: "Successful calls of the main loop",
      role: "main_calls",
    },
    tokens: { of: sum(tokensOf, formats.thousands), meaning: "Tokens of every kind" },
    input: tokens("input_tokens", "Tokens sent, without cached ones"),
    output: tokens("output_tokens", "Tokens received"),
    cache_read: tokens("cache_read_tokens", "Tokens read from the cache"),
    cache_write: tokens("cache_write_tokens", "Tokens written to the cache"),
    cost: { of: cost, meaning: "Estimated cost in US dollars", role: "cost", aggregate: "sum" },
    unpriced: { of: count(isUnpriced), meaning: "Calls that the cost leaves out" },
  },
  headline: ["cost", "calls"],
  perModel: ["calls", "cost"],
  summary: ["calls", "input", "output", "cache_read", "cache_write", "cost", "unpriced"],
  order: [sum(nanosOf), sum(tokensOf)],
  total: "always",
  recent: {
    model: "model",
    task: "task",
    input: { value: "input_tokens", format: formats.thousands },
    output: { value: "output_tokens", format: formats.thousands },
    "cache read": { value: "cache_read_tokens", format: formats.thousands },
    "cache write": { value: "cache_write_tokens", format: formats.thousands },
    cost: { value: (row) => (isPriced(row) ? nanosOf(row) / NANOS_PER_DOLLAR : null), format: usd },
    note: ({ failed, cost }) => (failed ? "failed" : typeof cost === "string" ? cost : ""),
  },
  prepare,
});
