import {
  type Cell,
  combine,
  count,
  createLedger,
  type Format,
  formats,
  type Ledger,
  type Measure,
  type MetricDeclaration,
  type Preparation,
  type Role,
  sum,
  type Window,
} from "@hermes/plugin-sdk/ledger";
import { budgetLines, type UsageContext } from "./budget-state.ts";
import { Caveats } from "./caveats.ts";
import { formatDollars, loadPricer, NANOS_PER_DOLLAR } from "./cost.ts";
import {
  callsOf,
  isUnpriced,
  MAIN_TASK,
  nanosOf,
  ROW,
  type Row,
  sessionOf,
  tokensOf,
} from "./row.ts";
import { skillsOfTurns } from "./skills.ts";
import { forgetNames, WHOSE_GROUPS } from "./whose.ts";

const usd: Format = { unit: "usd", text: formatDollars };

function tokens(role: Extract<Role, `${string}_tokens`>, meaning: string): MetricDeclaration<Row> {
  return { of: sum(role, formats.thousands), meaning, role };
}

function costCell(nanos: number, priced: number, unpriced: number, short: number): Cell {
  if (priced === 0) return { value: null, text: unpriced > 0 ? "unpriced" : "plan" };
  const value = nanos / NANOS_PER_DOLLAR;
  const partial = unpriced + short > 0;
  return { value, text: formatDollars(value) + (partial ? "+" : ""), partial };
}

// A failed attempt costs nothing, but says nothing about whether its model has a price.
const isPriced = (row: Row): boolean =>
  typeof row.cost === "number" && (row.has_usage || row.reported_usd !== null);

const callsWhere = (test: (row: Row) => boolean): Measure<Row> =>
  sum((row) => (test(row) ? callsOf(row) : 0));

const cost: Measure<Row> = combine(
  [
    sum<Row>(nanosOf),
    count<Row>(isPriced),
    count<Row>(isUnpriced),
    count<Row>((row) => row.cost === "subscription"),
    count<Row>((row) => row.undercount !== ""),
  ],
  (nanos, priced, unpriced, onPlan, short) =>
    priced + unpriced + onPlan === 0 ? null : costCell(nanos, priced, unpriced, short),
  usd,
);

function noteOf({ failed, cost, imported_calls, undercount }: Row): string {
  if (failed) return "failed";
  const notes = [
    typeof cost === "string" && cost,
    imported_calls > 0 && "imported",
    undercount && "partial",
  ];
  return notes.filter(Boolean).join(", ");
}

async function prepare(
  ctx: UsageContext & { profile?: string },
  window: Window,
  groups: readonly string[],
): Promise<Preparation<Row>> {
  const price = await loadPricer(ctx);
  const skills = groups.includes("skills") ? await skillsOfTurns(ctx, ledger, window) : undefined;
  const caveats = new Caveats();
  return {
    each(row) {
      row.cost = price(row);
      caveats.note(row);
      if (ctx.profile) row.profile = ctx.profile;
      if (skills) row.skills = skills.get(row.turn) ?? row.skills;
      if (!ctx.settings.names) forgetNames(row);
    },
    footer: async () => [...caveats.lines(ctx.settings), ...(await budgetLines(ctx, ledger))],
  };
}

export const ledger: Ledger<typeof ROW> = createLedger({
  command: "spend",
  file: "usage.jsonl",
  title: "Model spend",
  noun: "call",
  hooks: ["post_api_request", "post_auxiliary_call"],
  row: ROW,
  session: sessionOf,
  whose: "user",
  groups: {
    models: "model",
    providers: "provider",
    tasks: "task",
    platforms: "platform",
    ...WHOSE_GROUPS,
    profiles: {
      by: "profile",
      ownerOnly: true,
      sources: async (ctx: UsageContext) =>
        (await ctx.profiles()).map(({ name, ctx }) => ({ name, ctx: { ...ctx, profile: name } })),
    },
    turns: { by: "turn", unlisted: true },
    comparison: {
      by: "model",
      heading: "model",
      unlisted: true,
      summary: ["calls", "main_calls", "tokens", "cost", "unpriced"],
    },
  },
  metrics: {
    calls: { of: sum(callsOf), meaning: "Model calls, side calls included", role: "calls" },
    main_calls: {
      of: callsWhere((row) => row.task === MAIN_TASK),
      meaning: "Successful calls of the main loop",
      role: "main_calls",
    },
    tokens: { of: sum(tokensOf, formats.thousands), meaning: "Tokens of every kind" },
    input: tokens("input_tokens", "Tokens sent, without cached ones"),
    output: tokens("output_tokens", "Tokens received"),
    cache_read: tokens("cache_read_tokens", "Tokens read from the cache"),
    cache_write: tokens("cache_write_tokens", "Tokens written to the cache"),
    cost: { of: cost, meaning: "Estimated cost in US dollars", role: "cost", aggregate: "sum" },
    unpriced: { of: callsWhere(isUnpriced), meaning: "Calls that the cost leaves out" },
  },
  headline: ["cost", "calls"],
  perModel: ["calls", "cost"],
  summary: ["calls", "input", "output", "cache_read", "cache_write", "cost", "unpriced"],
  order: [sum(nanosOf), sum(tokensOf)],
  total: "always",
  vitalFooter: /budget:|\bcaps?\b|^Imported rows/i,
  recent: {
    model: "model",
    task: "task",
    input: { value: "input_tokens", format: formats.thousands },
    output: { value: "output_tokens", format: formats.thousands },
    "cache read": { value: "cache_read_tokens", format: formats.thousands },
    "cache write": { value: "cache_write_tokens", format: formats.thousands },
    cost: { value: (row) => (isPriced(row) ? nanosOf(row) / NANOS_PER_DOLLAR : null), format: usd },
    note: noteOf,
  },
  prepare,
});
