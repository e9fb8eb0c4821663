import type { Unit } from "./formats.ts";
import type { Aggregate, Measure } from "./measures.ts";

/** Figures that mean the same in any ledger, in the order that reports show them. */
export const ROLES = [
  "calls",
  "main_calls",
  "cost",
  "errors",
  "first_text",
  "text_speed",
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
] as const;
export type Role = (typeof ROLES)[number];

export interface MetricDeclaration<Row> {
  /** How it is worked out. Its format gives the unit. */
  of: Measure<Row>;
  /** A few words, such as `Failed attempts at a model call`. */
  meaning: string;
  /** Default: the key, with spaces for its underscores. */
  heading?: string;
  role?: Role;
  /** It counts the failures among what the metric with this key counts. */
  failuresOf?: string;
  /** Only for `combine`, whose result may or may not add up. */
  aggregate?: Aggregate;
}

/** One of a ledger's figures. Programs go by `key`, which outlasts a change of heading. */
export interface Metric {
  key: string;
  heading: string;
  unit: Unit;
  meaning: string;
  aggregate: Aggregate;
  role: Role | undefined;
  /** The key of the metric whose failures it counts. */
  failuresOf?: string;
  /** Whether the ledger's default table shows it. */
  isColumn: boolean;
}

/** What a program needs to join, chart or export a ledger that it has never seen. */
export interface Description {
  readonly metrics: readonly Metric[];
  /** By grouping word: what its labels are, such as `model`. */
  readonly dimensions: Readonly<Record<string, string>>;
  /** The keys that an overview shows, the most important first. Missing means all. */
  readonly headline: readonly string[] | undefined;
  /** The keys that join other ledgers' in a table of models. Missing means every quantity. */
  readonly perModel: readonly string[] | undefined;
}

type Measures<Row> = Readonly<Record<string, Measure<Row>>>;
type Metrics<Row> = Readonly<Record<string, MetricDeclaration<Row>>>;

/** Measures by heading, or a list of metrics' keys and of such measures. */
export type Summary<Row> = Measures<Row> | readonly (string | Measures<Row>)[];

interface SummaryColumn<Row> {
  name: string;
  key?: string;
  measure: Measure<Row>;
}

/** A table's columns after the label. Without a summary, they are all the metrics. */
export function summaryColumns<Row>(
  summary: Summary<Row> | undefined,
  metrics: Metrics<Row> = {},
): SummaryColumn<Row>[] {
  return [summary ?? Object.keys(metrics)].flat().flatMap((part): SummaryColumn<Row>[] => {
    if (typeof part !== "string") {
      return Object.entries(part).map(([name, measure]) => ({ name, measure }));
    }
    const { of, heading = part.replaceAll("_", " ") } = metrics[part] as MetricDeclaration<Row>;
    return [{ name: heading, key: part, measure: of }];
  });
}

export function describeMetrics<Row>(
  summary: Summary<Row> | undefined,
  metrics: Metrics<Row>,
): Metric[] {
  const shown = summaryColumns(summary, metrics).map(({ key }) => key);
  return summaryColumns(undefined, metrics).map(({ name, key = "", measure }) => {
    const tally = measure();
    const declared = metrics[key] as MetricDeclaration<Row>;
    const { meaning, role, failuresOf, aggregate = tally.aggregate } = declared;
    const facts = { unit: tally.unit, meaning, aggregate: aggregate ?? "other", role };
    return {
      key,
      heading: name,
      ...facts,
      ...(failuresOf && { failuresOf }),
      isColumn: shown.includes(key),
    };
  });
}

/** Whether values of this unit can be compared and charted. */
export function isQuantity(unit: Unit): boolean {
  return unit !== "text" && unit !== "date" && unit !== "time";
}
