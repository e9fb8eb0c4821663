export { parseArguments } from "./arguments.ts";
export { Calendar, type Period } from "./calendar.ts";
export { combine, ratio } from "./combine.ts";
export type {
  Grouping,
  LedgerDeclaration,
  Preparation,
  RecentColumn,
  Sentence,
  TableOptions,
} from "./declaration.ts";
export {
  defineLedger,
  type LedgerDefinition,
  type LedgerPlugin,
  ledgerOf,
  withLedger,
} from "./define-ledger.ts";
export { type DescribedLedger, withMetrics } from "./derived-metrics.ts";
export { type Field, field, type RowInput, type RowOf, type RowShape } from "./fields.ts";
export { type Format, formats, type Unit } from "./formats.ts";
export { createLedger, type Ledger } from "./ledger.ts";
export type { LedgerData } from "./ledger-data.ts";
export {
  type Aggregate,
  type Cell,
  type CellContext,
  count,
  distinct,
  fromGroup,
  latest,
  type Measure,
  maximum,
  median,
  type Picker,
  percentile,
  share,
  sum,
  type Tally,
  top,
  type Value,
} from "./measures.ts";
export {
  type Description,
  isQuantity,
  type Metric,
  type MetricDeclaration,
  ROLES,
  type Role,
  type Summary,
} from "./metrics.ts";
export { compareCodePoints } from "./numbers.ts";
export { jsonText, reportJson } from "./render/exports.ts";
export { renderReport } from "./render/render.ts";
export { fittedTable, tableLines } from "./render/table.ts";
export type { PooledQuery, PooledReport, PooledSource } from "./report/pool.ts";
export type { Column, Query, ReadOptions, Report, Warning } from "./report/report.ts";
export { SeenIds } from "./seen-ids.ts";
export { createStopwatch, type Stopwatch } from "./stopwatch.ts";
export { parseWindow, type Window } from "./window.ts";
export { counted, plural, singular } from "./words.ts";
