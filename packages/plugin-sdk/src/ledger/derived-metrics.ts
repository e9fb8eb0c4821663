// Ledgers written for SDK 0.1 have headings but no metrics, and may run on that copy of the SDK.
import type { BaseContext } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { LedgerData } from "./ledger-data.ts";
import type { Description, Metric, Role } from "./metrics.ts";
import type { Column, Query, Report } from "./report/report.ts";

export type DescribedLedger = LedgerData & Description;

/** What the report of that release took a column to mean, given the hook that its rows come from. */
const RELEASED_ROLES: Partial<Record<HookName, Record<string, Role>>> = {
  post_api_request: { calls: "calls", "main calls": "main_calls", cost: "cost" },
  api_request_error: { errors: "errors" },
  on_stream_end: { "first text": "first_text", "chars/s": "text_speed" },
};
/** It joined none of these: a ledger of all calls has the first, and the second is not about chat. */
const UNJOINED_HOOKS: readonly HookName[] = ["post_auxiliary_call", "pre_transcription"];
const NO_ROWS = { label: "nothing", from: 0, to: 0 };

function deriveMetrics({ title, hooks }: LedgerData, tables: readonly Report[]): Metric[] {
  const headings = tables.flatMap(({ columns }) => columns.map(({ name }) => name));
  const roles = new Map(
    hooks.flatMap((hook) => {
      const known = Object.entries(RELEASED_ROLES[hook] ?? {});
      return known.every(([name]) => headings.includes(name)) ? known : [];
    }),
  );
  const metrics: Metric[] = [];
  for (const table of tables) {
    const isColumn = table === tables[0];
    for (const { name, unit, aggregate } of table.columns.slice(1)) {
      const role = roles.get(name);
      if (!(isColumn || role) || metrics.some(({ heading }) => heading === name)) continue;
      const word =
        name
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join("_") ?? "";
      const isFree = /^[a-z]/.test(word) && !metrics.some(({ key }) => key === word);
      const byRole = role === "first_text" || role === "text_speed" ? "median" : "sum";
      metrics.push({
        key: isFree ? word : `column_${metrics.length + 1}`,
        heading: name,
        unit,
        meaning: `${title}: ${name}`,
        aggregate: role ? byRole : (aggregate ?? "other"),
        role,
        isColumn,
      });
    }
  }
  return metrics;
}

/** Any ledger with its metrics: those that it declares, or else ones derived from its summary. */
export async function withMetrics(ledger: LedgerData, ctx: BaseContext): Promise<DescribedLedger> {
  if (ledger.metrics) return ledger as DescribedLedger;
  const blanks = ledger.groups.map((group) => ({ group, window: NO_ROWS, bare: true }));
  const tables = await ledger.queryAll(ctx, blanks);
  const metrics = deriveMetrics(ledger, tables);
  const dimensions = Object.fromEntries(
    tables.map(({ group, columns }) => [group, columns[0]?.name]),
  );
  const keyOf = ({ name }: Column): string | undefined =>
    metrics.find(({ heading }) => heading === name)?.key;

  /** Its columns are fixed, so this finds the like grouping that has those wanted. */
  function ask<Q extends Query>({ metrics: wanted, ...query }: Q): Omit<Q, "metrics"> {
    const fitting = tables.find(
      ({ group = "", columns }) =>
        dimensions[group] === dimensions[query.group ?? ""] &&
        wanted?.every((key) => columns.map(keyOf).includes(key)),
    );
    return fitting ? { ...query, group: fitting.group } : query;
  }

  function answer<R extends Report>(report: R): R {
    // That release's way to mark a lower bound.
    for (const cell of [...report.rows, report.total ?? []].flat()) {
      if (typeof cell.value === "number" && cell.text.endsWith("+")) cell.partial = true;
    }
    return { ...report, columns: report.columns.map((each) => ({ ...each, key: keyOf(each) })) };
  }

  const withRole = metrics.filter(({ role, isColumn }) => role && isColumn).map(({ key }) => key);
  const isUnjoined =
    ledger.hooks.length === 1 && UNJOINED_HOOKS.some((hook) => ledger.hooks.includes(hook));
  return {
    ...ledger,
    metrics,
    dimensions,
    headline: ledger.headline,
    perModel: ledger.perModel ?? (withRole.length > 0 || isUnjoined ? withRole : undefined),
    query: async (ctx, query = {}, options) => answer(await ledger.query(ctx, ask(query), options)),
    queryAll: async (ctx, queries, options) =>
      (await ledger.queryAll(ctx, queries.map(ask), options)).map(answer),
    queryPooled: async (sources, queries, options) =>
      (await ledger.queryPooled(sources, queries.map(ask), options)).map(answer),
  };
}
