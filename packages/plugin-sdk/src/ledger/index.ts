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
  withLedger,
} from "./define-ledger.ts";
export { type DescribedLedger, withMetrics } from "./derived-metrics.ts";
export { type Field, field, type RowInput, type RowOf, type RowShape } from "./fields.ts";
export { type Format, formats, type Unit } from "./formats.ts";
export { unknownOption } from "./help.ts";
export { createLedger, type Ledger } from "./ledger.ts";
export type { LedgerData } from "./ledger-data.ts";
export { ledgerOf } from "./ledger-of.ts";
export type { Limit, LimitUse } from "./limits.ts";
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
export { queryLedgerTool } from "./query-tool.ts";
export { renderScreen, type Screen, type ScreenCell } from "./render/screen.ts";
export type { Column, Query, ReadOptions, Report, Warning } from "./report/report.ts";
export { SeenIds } from "./seen-ids.ts";
export { createStopwatch, type Stopwatch } from "./stopwatch.ts";
export type {
  StepKind,
  Timeline,
  TimelineList,
  TimelineQuery,
  TimelineStep,
  TimelineSummary,
  Timelines,
} from "./timelines.ts";
export { parseWindow, type Window } from "./window.ts";
export { counted, plural, singular } from "./words.ts";

// Released here, and so kept here.

export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  parseArguments,
} from "./arguments.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  jsonText,
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  reportJson,
} from "./render/exports.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  renderReport,
} from "./render/render.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  fittedTable,
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  tableLines,
} from "./render/table.ts";
export type {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  PooledQuery,
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  PooledReport,
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  PooledSource,
} from "./report/pool.ts";
