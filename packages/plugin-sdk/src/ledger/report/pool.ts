import type { BaseContext } from "../../context.ts";
import type { Cell } from "../measures.ts";
import type { Query, Report, Warning } from "./report.ts";

/** One home's copy of a ledger. `name` starts the notes that concern it alone. */
export interface PooledSource {
  name: string;
  ctx: BaseContext;
}

export interface PooledQuery extends Query {
  /** By source name: its earlier rows are left out. */
  notBefore?: Readonly<Record<string, number>>;
  /** Only the figures are wanted, so `prepare` need not work out a footer. */
  bare?: boolean;
  /** The lengths at which the table may be cut. It keeps no more lines than the greatest, in bounded memory. */
  cuts?: readonly number[] | undefined;
}

export interface PooledReport extends Report {
  /** By source name: the time of its oldest dated row, in any window. Infinity if it has none. */
  oldest: Record<string, number>;
  /** With `cuts`: how many lines the whole table has. */
  lineCount?: number;
  /** By each of `cuts` that leaves lines out: the figures of those lines together. */
  rests?: ReadonlyMap<number, Cell[]>;
}

/** What reading one home adds to a table. */
export interface Outcome {
  skipped: number;
  oldest: number;
  warnings: Warning[];
  footer: readonly string[];
  /** The rows are those of the caller's own session, and not of the latest. */
  isOwnSession: boolean;
  isOwnOnly: boolean;
}

/** `outcomes` has one entry for each source. */
export function poolOutcomes(
  sources: readonly PooledSource[],
  outcomes: readonly Outcome[],
): Pick<PooledReport, "skipped" | "oldest" | "warnings" | "footer"> {
  const named = (text: string, index: number): string =>
    sources.length > 1 ? `${sources[index]?.name}: ${text}` : text;
  const isShared = (line: string): boolean => outcomes.every(({ footer }) => footer.includes(line));
  return {
    skipped: outcomes.reduce((sum, { skipped }) => sum + skipped, 0),
    oldest: Object.fromEntries(outcomes.map(({ oldest }, index) => [sources[index]?.name, oldest])),
    warnings: outcomes.flatMap(({ warnings }, index) =>
      warnings.map(({ code, message }) => ({ code, message: named(message, index) })),
    ),
    footer: outcomes.flatMap(({ footer }, index) =>
      footer.flatMap((line) => (isShared(line) ? (index === 0 ? line : []) : named(line, index))),
    ),
  };
}
