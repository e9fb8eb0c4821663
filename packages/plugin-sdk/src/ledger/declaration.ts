import type { BaseContext } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { Awaitable } from "../plugin.ts";
import type { RowOf, RowShape } from "./fields.ts";
import type { Format } from "./formats.ts";
import type { Limit } from "./limits.ts";
import type { KeysOf, Measure, Picker, Value } from "./measures.ts";
import type { MetricDeclaration, Summary } from "./metrics.ts";
import type { Timelines } from "./timelines.ts";
import type { Window } from "./window.ts";
import { singular } from "./words.ts";

/** How a summary's table is made. A grouping can override each of these. */
export interface TableOptions<Row> {
  /** The columns after the label. Default: every metric. */
  summary?: Summary<Row>;
  /** Groups with greater values come first, then by label. Default: `[count()]`. */
  order?: readonly Measure<Row>[];
  /** When a total row ends the table. Default `auto`: with two or more groups. */
  total?: "auto" | "always" | "never";
  /** Default `total`. */
  totalLabel?: string;
  /** How many leading columns are left-aligned. Default 1. */
  leftAligned?: number;
}

/** An empty label groups as `unknown`. With a list, the row counts under each label. */
export type GroupBy<Row> = Picker<Row, string | null | readonly string[]>;

export interface Grouping<Row> extends TableOptions<Row> {
  by: GroupBy<Row>;
  /** Default: the grouping word without its plural ending. */
  heading?: string;
  /** What its labels are, by which ledgers are joined. Default: the word's singular, such as `model`. */
  dimension?: string;
  /** The word is not an argument of the command. Useful only for the default grouping. */
  unlisted?: boolean;
  /** Only an owner may group by it. */
  ownerOnly?: boolean;
  /** The homes whose rows it covers, when it is asked for by itself. Default: this one. */
  sources?(ctx: BaseContext): Promise<readonly { name: string; ctx: BaseContext }[]>;
  /** A row with several labels gives each an equal part of its sums and counts, so they add up. */
  shared?: boolean;
  /** What to show for a label that is an id. The newest row that gives a name decides. */
  name?: Picker<Row, string | null | undefined>;
}

/** A field's name (empty shows as `unknown`), a function of the row, or a number with a format. */
export type RecentColumn<Row> =
  | Picker<Row, Value | undefined>
  | { value: Picker<Row, number | null | undefined>; format: Format };

type RecentColumns<Row> = Readonly<Record<string, RecentColumn<Row>>>;

/** Fixed words, or words that depend on how many of the window's rows pass `count`. */
export type Sentence<Row> =
  string | { count(row: Row): unknown; text(count: number): string | undefined };

/** What `prepare` gives one report. */
export interface Preparation<Row> {
  /** Sees each row in the window first, in order. It may fill computed fields, or return false to leave the row out. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most of these return nothing
  each?(row: Row): boolean | void;
  /** Lines to add under a summary, asked for after the last row. */
  footer?(): Awaitable<readonly string[]>;
}

export interface Views<Row> extends TableOptions<Row> {
  /** The slash command, without its slash. */
  command: string;
  /** Starts each report, such as `Stopped turns`. */
  title: string;
  /** What one row is, such as `stop`. Default `row`. */
  noun?: string;
  /** A row's session id or key, plain or hashed. With it, the command takes the word `session`. */
  session?: Picker<Row, string>;
  /** A row's `field.user()`. With it, a caller who is no owner sees only their own rows. */
  whose?: Picker<Row, string>;
  /** By plural word; the first is the default. `days`, `weeks` and `months` are always there. */
  groups: Readonly<Record<string, GroupBy<Row> | Grouping<Row>>>;
  /** Its figures, by a snake_case key that programs rely on. */
  metrics?: Readonly<Record<string, MetricDeclaration<Row>>>;
  /** The metrics that an overview shows and a phone puts first, the most important first. Default: all. */
  headline?: readonly string[];
  /** The metrics that join other ledgers' in a table of models. Default: every quantity. */
  perModel?: readonly string[];
  /** Table options for `days`, `weeks` and `months`, which are always newest first. */
  periods?: Omit<TableOptions<Row>, "order">;
  /** The columns of `recent`, after `when`: by heading, or a list in which a field heads itself. */
  recent: RecentColumns<Row> | readonly (KeysOf<Row, Value | undefined> | RecentColumns<Row>)[];
  /** The headings of `recent` that a phone puts first. Default: the first, then money. */
  recentHeadline?: readonly string[];
  /** Rows that fail this stay out of `recent`. */
  recentWhere?(row: Row): unknown;
  /** For a `recent` list that has rows. */
  recentTitle?: string;
  recentLeftAligned?: number;
  /** Shown under a summary. */
  footer?: Sentence<Row> | readonly Sentence<Row>[];
  /** The footer lines that a phone never leaves out, beside those that say "partial". */
  vitalFooter?: RegExp;
  /** Ends the title of an empty report. Default `none recorded`. */
  empty?: Sentence<Row>;
  /** For summaries in which a later row revises an earlier one with the same non-empty key. */
  revise?: {
    key: Picker<Row, string>;
    /** The row that stands for both, or `undefined` if both count. Default: the later one. */
    merge?(earlier: Row, later: Row): Row | undefined;
  };
  /** Rows that fail this stay out of summary tables. Footers still count them. */
  where?(row: Row): unknown;
  /** Runs before each report: load data here, and annotate `ctx` with your plugin's own type. `groups` are the groupings asked for. */
  prepare?(
    ctx: BaseContext,
    window: Window,
    groups: readonly string[],
  ): Awaitable<Preparation<Row> | undefined>;
}

export interface LedgerDeclaration<Shape extends RowShape> extends Views<NoInfer<RowOf<Shape>>> {
  /** The live file in the plugin's data folder, such as `stops.jsonl`. */
  file: string;
  /** The keys after `ts`, in the order that they are written. */
  row: Shape;
  /** By field: the names under which older rows hold it. */
  formerNames?: { readonly [K in keyof NoInfer<Shape>]?: readonly string[] };
  /** The hooks that its rows come from. A report names those that the host never fires. */
  hooks?: readonly HookName[];
  /** Answers `ctx.ledgers.timelines()` and `timeline()` for other plugins. */
  timelines?: Timelines;
  /** Its caps, for a page that shows them. `ctx.ledgers` lends them only to an owner. */
  limits?(ctx: BaseContext): Promise<Limit[]>;
}

export function isGrouping<Row>(group: GroupBy<Row> | Grouping<Row>): group is Grouping<Row> {
  return typeof group === "object";
}

/** Each column of `recent` with its heading. */
export function recentColumns<Row>(recent: Views<Row>["recent"]): [string, RecentColumn<Row>][] {
  const parts: readonly unknown[] = Array.isArray(recent) ? recent : [recent];
  return parts.flatMap((part) =>
    Object.entries((typeof part === "string" ? { [part]: part } : part) as RecentColumns<Row>),
  );
}

/** What a grouping's labels are. */
export function dimensionOf<Row>(word: string, group: GroupBy<Row> | Grouping<Row>): string {
  return (isGrouping(group) && group.dimension) || singular(word);
}
