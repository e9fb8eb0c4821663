import { cutText, type OpenLedgers, singleLine } from "@hermes/plugin-sdk";
import type { Cell, DescribedLedger, Metric, Report, Window } from "@hermes/plugin-sdk/ledger";
import type { LedgerView } from "@hermes/report";

/** Growth means nothing unless the ledger was recording for this much of the period before. */
const RECORDED_PART = 0.75;
const LONGEST_NAME = 60;

export type OpenLedger = OpenLedgers["ledgers"][number];

/** One group's figures in both periods. */
export interface Pair {
  name: string;
  now: Cell[];
  before: Cell[] | undefined;
}

interface Comparison {
  groups: Pair[];
  total: Pair;
  rowCounts: number[];
  wasRecording: boolean;
}

export interface Subject {
  data: DescribedLedger;
  /** The figures of `metrics` for each of these groupings, from one pass. */
  compare(groups: readonly string[], metrics: readonly Metric[]): Promise<Comparison[]>;
}

interface Figures {
  groups: { id: unknown; name: string; cells: Cell[] }[];
  total: Cell[] | undefined;
}

export function wasRecording(
  { oldest }: LedgerView["summary"],
  { from = 0, to = 0 }: Window,
): boolean {
  return Math.min(...Object.values(oldest)) <= to - RECORDED_PART * (to - from);
}

/** A report's figures by group, in the order of `metrics`. */
function figuresIn({ columns, rows, total }: Report, metrics: readonly Metric[]): Figures {
  const places = metrics.map(({ key }) => columns.findIndex((column) => column.key === key));
  const cellsOf = (row: Cell[]): Cell[] => places.flatMap((place) => row[place] ?? []);
  const groups = rows.map((row) => ({
    id: row[0]?.id ?? row[0]?.value,
    name: cutText(singleLine(row[0]?.text ?? ""), LONGEST_NAME, "…"),
    cells: cellsOf(row),
  }));
  return { groups, total: total && cellsOf(total) };
}

export function subjectOf(
  { data, sources }: OpenLedger,
  window: Window,
  previous: Window,
): Subject {
  async function compare(
    groups: readonly string[],
    metrics: readonly Metric[],
  ): Promise<Comparison[]> {
    const keys = metrics.map(({ key }) => key);
    const queries = groups.flatMap((group) =>
      [window, previous].map((each) => ({
        window: each,
        group,
        metrics: keys,
        total: true,
        bare: true,
      })),
    );
    const reports = await data.queryPooled(sources, queries);
    return groups.flatMap((_, index) => {
      const [current, earlier] = reports.slice(2 * index);
      if (!current || !earlier || earlier.warnings.some(({ code }) => code === "history_dropped"))
        return [];
      const [now, before] = [figuresIn(current, metrics), figuresIn(earlier, metrics)];
      const earlierById = new Map(before.groups.map(({ id, cells }) => [id, cells]));
      return {
        groups: now.groups.map(({ id, name, cells }) => ({
          name,
          now: cells,
          before: earlierById.get(id),
        })),
        total: { name: "", now: now.total ?? [], before: before.total },
        rowCounts: [current.rowCount, earlier.rowCount],
        wasRecording: wasRecording(current, previous),
      };
    });
  }
  return { data, compare };
}
