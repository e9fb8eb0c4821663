// What the page embeds. The page's script reads these types too, so this file imports nothing.

/** A value that is its own text, or a value and its text. */
export type PageCell = string | number | [string | number | boolean | null, string];

export interface PageTable {
  name: string;
  columns: { name: string; unit: string }[];
  rows: PageCell[][];
  /** Stands for the lines that were left out. */
  other?: PageCell[];
  total?: PageCell[];
  /** Says what was left out to keep the page small. */
  cut?: string;
}

export interface PageFigure {
  name: string;
  text: string;
  previous?: string;
  change: string;
}

export interface PageLedger {
  name: string;
  title: string;
  command: string;
  profiles: string[];
  figures: PageFigure[];
  /** By each grouping. */
  tables: PageTable[];
  periods: PageTable;
  empty: string;
  notes: string[];
}

/** What was spent, by one grouping. */
export interface PageShares {
  /** What its labels are, such as `job`. */
  name: string;
  shares: { label: string; text: string; fraction: number }[];
}

export interface PageView {
  label: string;
  against?: string;
  /** The periods along each chart, oldest first. */
  axis: string[];
  ledgers: PageLedger[];
  spending: PageShares[];
  models: PageTable;
  modelNotes: string[];
  warnings: string[];
  notes: string[];
}

export interface PageData {
  /** When the page was made, with the time zone. */
  made: string;
  profiles: string[];
  views: PageView[];
  /** The index of the view that was asked for. */
  first: number;
}
