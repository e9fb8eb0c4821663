import { jsonText, reportJson } from "@hermes/plugin-sdk/internal";
import type { Window } from "@hermes/plugin-sdk/ledger";
import type { LedgerView, Overview } from "./gather.ts";
import type { Clock } from "./windows.ts";

/** Goes up only when a key is removed or changes its meaning. */
const VERSION = 1;

function windowJson({ label, from, to }: Window): object {
  return { label, from: from ?? null, to: to ?? null };
}

function metricsJson({ ledger, summary }: LedgerView): object[] {
  return ledger.data.metrics.map(({ key, heading, unit, meaning, aggregate, role = null }) => {
    const total = summary.total?.[summary.columns.findIndex((column) => column.key === key)];
    return { key, heading, unit, meaning, aggregate, role, partial: total?.partial ?? false };
  });
}

function ledgerJson(view: LedgerView): object {
  const { ledger, summary, previous, periods } = view;
  const oldest = Math.min(...Object.values(summary.oldest));
  const before = previous && reportJson(previous);
  const { group, columns, rows } = reportJson(periods);
  return {
    ...reportJson(summary),
    command: ledger.data.command,
    profiles: ledger.sources.map(({ name }) => name),
    first_row_at: Number.isFinite(oldest) ? oldest : null,
    previous: before ? { row_count: before.row_count, total: before.total } : null,
    periods: { group, columns, rows },
    metrics: metricsJson(view),
  };
}

export function overviewJson(
  { span, ledgers, models, warnings }: Overview,
  profiles: readonly { name: string; home: string }[],
  { now, timeZone }: Clock,
): string {
  return jsonText({
    version: VERSION,
    now,
    time_zone: timeZone,
    window: windowJson(span.window),
    previous_window: span.previous ? windowJson(span.previous) : null,
    profiles,
    ledgers: ledgers.map(ledgerJson),
    models: {
      columns: models.columns.map(({ name, unit }) => ({ name, unit })),
      rows: models.rows.map((row) =>
        Object.fromEntries(row.map(({ value }, at) => [models.columns[at]?.name, value])),
      ),
      notes: models.notes,
    },
    warnings,
  });
}
