import type { ReadOptions as StoreReadOptions } from "../../storage/store.ts";
import type { Unit } from "../formats.ts";
import type { Aggregate, Cell } from "../measures.ts";
import type { Window } from "../window.ts";

export interface Query {
  /** Default: the last 24 hours. */
  window?: Window;
  /** A grouping word, or `hours`, `days`, `weeks` or `months`. Default: the ledger's first. */
  group?: string;
  /** Grouping words to use together in place of `group`: a line for each combination of labels. */
  across?: readonly string[];
  /** List this many of the newest rows instead of a summary. */
  recent?: number;
  /** Default: `ctx.timeZone`. */
  timeZone?: string;
  /** Give the total even where the ledger's own table leaves it out. */
  total?: boolean;
  /** These metrics as the columns, in place of the table's own. Find each by its column's `key`. */
  metrics?: readonly string[];
}

export interface ReadOptions extends StoreReadOptions {
  /** Reads everyone's rows, whoever the caller is: for a plugin's own sums, never for showing. */
  everyone?: boolean | undefined;
}

export interface Column {
  name: string;
  unit: Unit;
  align: "left" | "right";
  /** The metric that it shows, if any. */
  key?: string | undefined;
  aggregate?: Aggregate | undefined;
}

/** A reason why a report may be incomplete. */
export interface Warning {
  code:
    | "hook_missing"
    | "history_dropped"
    | "skipped"
    | "damaged"
    | "unwritten"
    | "dropped"
    | "failed";
  /** Plain text, which can hold a path. */
  message: string;
}

export interface Table {
  columns: Column[];
  rows: Cell[][];
  total: Cell[] | undefined;
  /** The rows that the table stands for. */
  rowCount: number;
  /** Ends the title if `rows` is empty. */
  empty: string;
  footer: string[];
}

/** The answer to a query, ready for any renderer. */
export interface Report extends Table {
  /** The plugin's name. */
  ledger: string;
  title: string;
  view: "summary" | "recent";
  /** The grouping word of a summary. */
  group: string | undefined;
  window: Window;
  now: number;
  timeZone: string | undefined;
  /** Lines that could not be read, in the files that the window touches. */
  skipped: number;
  /** The caller is no owner, so it counts only their own rows. */
  isOwnOnly?: boolean;
  /** The headings of the columns that matter most, in order, if the ledger says. */
  leading?: readonly string[] | undefined;
  /** Matches the footer lines that a phone never leaves out. */
  vitalFooter?: RegExp | undefined;
  warnings: Warning[];
}

/** Builds one table from a window's rows. */
export interface Fold<Row> {
  add(row: Row): void;
  /** The next rows come from another home, so they revise none of those so far. */
  endSource?(): Promise<void>;
  /** Every source has been read. True if it needs all their rows once more. */
  endPass?: (() => Promise<boolean>) | undefined;
  finish(): Promise<Table>;
}
