import type { Cell, Metric, Report } from "@hermes/plugin-sdk/ledger";
import type { Figures } from "../state.ts";
import type { LabelSets } from "./labels.ts";

export interface Line {
  labels: string[];
  figures: Figures;
}

/** A report's numbers, under the labels that are published. */
export interface Table {
  rows: number;
  /** By the labels, joined with commas, which no label holds. */
  lines: Map<string, Line>;
}

export function tableOf(report: Report, metrics: readonly Metric[], labelSets: LabelSets): Table {
  // A ledger bundled with an older SDK ignores `across`, so only its total can be trusted.
  const isLabelled = report.rows.every(([first]) => first?.labels);
  const rows: Cell[][] = isLabelled ? report.rows : [report.total ?? []];
  const lines = new Map<string, Line>();
  for (const cells of rows) {
    const labels = labelSets.admit(cells[0]?.labels ?? []);
    const isMerged = lines.has(String(labels));
    const line = lines.get(String(labels)) ?? { labels, figures: {} };
    lines.set(String(labels), line);
    for (const { key, aggregate } of metrics) {
      const value = cells[report.columns.findIndex((column) => column.key === key)]?.value;
      if (typeof value !== "number") continue;
      if (aggregate === "sum") line.figures[key] = (line.figures[key] ?? 0) + value;
      // Medians and the like cannot be added up.
      else if (isMerged) delete line.figures[key];
      else line.figures[key] = value;
    }
  }
  return { rows: report.rowCount, lines };
}
