import { setImmediate as nextTurn } from "node:timers/promises";
import { PluginError } from "../../errors.ts";
import { Calendar, isPeriod, PERIODS } from "../calendar.ts";
import { type Grouping, isGrouping, type Sentence, type Views } from "../declaration.ts";
import { byInstance, INSTANCES } from "../instances.ts";
import { type Cell, count, picker, type Tally } from "../measures.ts";
import { summaryColumns } from "../metrics.ts";
import { compareCodePoints } from "../numbers.ts";
import { singular } from "../words.ts";
import { type Group, Groups, type Line } from "./groups.ts";
import { inTurns } from "./in-turns.ts";
import type { Column, Fold, Table } from "./report.ts";

const UNKNOWN = "unknown";
export const NONE_RECORDED = "none recorded";
const LARGE_GROUP_ROWS = 1000;

export interface SummaryOptions {
  word: string;
  across?: readonly string[] | undefined;
  now: number;
  timeZone: string | undefined;
  total: boolean | undefined;
  metrics: readonly string[] | undefined;
  cuts?: readonly number[] | undefined;
}

function groupingOf<Row extends { ts: number }>(
  views: Views<Row>,
  { word, timeZone }: SummaryOptions,
): Grouping<Row> {
  if (isPeriod(word)) {
    const labelOf = new Calendar(timeZone).labeller(word);
    return { ...views.periods, order: [], by: (row) => labelOf(row.ts) };
  }
  const group = Object.hasOwn(views.groups, word) ? views.groups[word] : undefined;
  if (group !== undefined) return isGrouping(group) ? group : { by: group };
  if (word === INSTANCES) return byInstance();
  const known = [...Object.keys(views.groups), ...PERIODS].join(", ");
  throw new PluginError("usage", `/${views.command} cannot group by ${word}; use one of ${known}`);
}

/** Labels a row with the JSON list of its labels. Several in one grouping are joined, so it counts once. */
function combinedGrouping<Row extends { ts: number }>(
  views: Views<Row>,
  options: SummaryOptions,
  words: readonly string[],
): Grouping<Row> {
  const pickers = words.map((word) => picker(groupingOf(views, { ...options, word }).by));
  const labelsOf = (row: Row): string[] =>
    pickers.map((labelOf) => String(labelOf(row, "") ?? "") || UNKNOWN);
  return {
    ...groupingOf(views, options),
    by: (row) => JSON.stringify(labelsOf(row)),
    name: undefined,
    heading: words.map(singular).join(", "),
  };
}

function combinedCell(label: string): Cell {
  const labels: string[] = JSON.parse(label);
  return { value: labels.join(", "), text: labels.join(", "), labels };
}

/** Holds back each key's latest row until it is known that nothing revises it. */
function revising<Row>(
  { key, merge = (_earlier, later) => later }: NonNullable<Views<Row>["revise"]>,
  next: Fold<Row>,
): Fold<Row> {
  const keyOf = picker(key);
  const held = new Map<string, Row>();
  return {
    async endSource() {
      await inTurns(held.values(), next.add);
      held.clear();
    },
    add(row) {
      const id = keyOf(row, "");
      if (!id) {
        next.add(row);
        return;
      }
      const earlier = held.get(id);
      const merged = earlier && merge(earlier, row);
      if (earlier && !merged) next.add(earlier);
      held.set(id, merged ?? row);
    },
    endPass: next.endPass,
    finish: next.finish,
  };
}

function newestFirst(a: string, b: string): number {
  return Number(a === UNKNOWN) - Number(b === UNKNOWN) || compareCodePoints(b, a);
}

/** The cells of labels that have a name. Namesakes are told apart by the end of their ids. */
function namedLabels<Row>(lines: readonly Line<Row>[]): Map<string, Cell> {
  const names = new Map(lines.flatMap(([id, { name }]) => (name ? [[id, name]] : [])));
  const bearers = new Map<string, number>();
  for (const name of names.values()) bearers.set(name, (bearers.get(name) ?? 0) + 1);
  return new Map(
    Array.from(names, ([id, name]) => {
      const text = bearers.get(name) === 1 ? name : `${name} (${id.slice(-6)})`;
      return [id, { value: text, text, id }];
    }),
  );
}

export function summaryFold<Row extends { ts: number }>(
  views: Views<Row>,
  options: SummaryOptions,
): Fold<Row> {
  const { word, across, now } = options;
  const grouping = across ? combinedGrouping(views, options, across) : groupingOf(views, options);
  const table = { ...views, ...grouping };
  const unknown = options.metrics?.find((key) => !Object.hasOwn(views.metrics ?? {}, key));
  if (unknown) throw new PluginError("usage", `/${views.command} has no metric ${unknown}`);
  const shown = summaryColumns(options.metrics ?? table.summary, views.metrics);
  const measures = [...shown.map(({ measure }) => measure), ...(table.order ?? [count<Row>()])];
  const labelOf = picker(grouping.by);
  const nameOf = grouping.name === undefined ? undefined : picker(grouping.name);
  const { where } = views;
  const sentences: Sentence<Row>[] = [views.empty ?? NONE_RECORDED, views.footer ?? []].flat();
  const counters = sentences.flatMap((sentence) =>
    typeof sentence === "string" ? [] : [{ sentence, count: 0 }],
  );

  const cuts = options.cuts?.toSorted((a, b) => b - a);
  const groups = new Groups<Row>(measures, cuts?.[0]);
  const { total } = groups;
  let finished = 0;

  function addTo(row: Row, label: string, isListed = false, part = 1): void {
    const group = groups.find(label || UNKNOWN, isListed);
    if (!group) return;
    group.add(row, label, part);
    const name = nameOf?.(row, label);
    if (name && label !== UNKNOWN) group.name = name;
  }

  function add(row: Row): void {
    const { isFirst } = groups.range;
    for (const counter of counters) if (isFirst && counter.sentence.count(row)) counter.count++;
    if (where && !where(row)) return;
    const found = labelOf(row, "");
    if (typeof found !== "object" || found === null) {
      addTo(row, found ? String(found) : UNKNOWN);
      return;
    }
    if (isFirst) total.add(row, "");
    const labels = new Set(grouping.shared && found.length === 0 ? [""] : found);
    const part = grouping.shared ? 1 / labels.size : 1;
    for (const label of labels) addTo(row, label, true, part);
  }

  async function cellsOf(tallies: Tally<Row>[], rows: number, label?: string): Promise<Cell[]> {
    const cells: Cell[] = [];
    const context = { now, label, rows, allRows: total.rows };
    await inTurns(tallies, (tally) => void cells.push(tally.cell(context)));
    if (rows >= LARGE_GROUP_ROWS || ++finished % 256 === 0) await nextTurn();
    return cells;
  }

  const figuresOf = ({ tallies, rows }: Group<Row>, label?: string): Promise<Cell[]> =>
    cellsOf(tallies.slice(0, shown.length), rows, label);

  async function rank(lines: Line<Row>[]): Promise<Line<Row>[]> {
    const byLabel = isPeriod(word) ? newestFirst : compareCodePoints;
    const weighed: { line: Line<Row>; weights: number[] }[] = [];
    for (const line of lines) {
      const [label, { tallies, rows }] = line;
      const cells = await cellsOf(tallies.slice(shown.length), rows, label);
      weighed.push({ line, weights: cells.map(({ value }) => Number(value)) });
    }
    weighed.sort((a, b) => {
      for (const [index, weight] of a.weights.entries()) {
        const lead = Number(b.weights[index]) - weight;
        if (lead) return lead;
      }
      return byLabel(a.line[0], b.line[0]);
    });
    return weighed.map(({ line }) => line);
  }

  async function restsOf({ kept, rest, lineCount }: Groups<Row>): Promise<Map<number, Cell[]>> {
    const rests = new Map<number, Cell[]>();
    const unmerged = [...kept];
    for (const cut of cuts?.filter((each) => each < lineCount) ?? []) {
      for (const [, group] of unmerged.splice(cut)) rest.merge(group);
      rests.set(cut, await figuresOf(rest));
    }
    return rests;
  }

  async function finish(): Promise<Table> {
    const { kept, lineCount } = groups;
    const named = namedLabels(kept);
    const labelCell = (label: string): Cell => named.get(label) ?? { value: label, text: label };
    const groupCell = across ? combinedCell : labelCell;
    const rows: Cell[][] = [];
    for (const [label, group] of kept) {
      rows.push([groupCell(label), ...(await figuresOf(group, label))]);
    }
    const rule = options.total ? "always" : (table.total ?? "auto");
    const hasTotal = rule !== "never" && lineCount >= (rule === "always" ? 1 : 2);
    const [empty, ...footer] = sentences.map((sentence) =>
      typeof sentence === "string"
        ? sentence
        : sentence.text(counters.find((each) => each.sentence === sentence)?.count ?? 0),
    );
    const columns: Omit<Column, "align">[] = [
      { name: grouping.heading ?? singular(word), unit: isPeriod(word) ? "date" : "text" },
      ...shown.map(({ name, key }, index) => {
        const { unit, aggregate } = total.tallies[index] as Tally<Row>;
        return { name, key, unit, aggregate };
      }),
    ];
    return {
      columns: columns.map((column, index) => ({
        ...column,
        align: index < (table.leftAligned ?? 1) ? "left" : "right",
      })),
      rows,
      total: hasTotal
        ? [labelCell(table.totalLabel ?? "total"), ...(await figuresOf(total))]
        : undefined,
      ...(cuts && { lineCount, rests: await restsOf(groups) }),
      rowCount: total.rows,
      empty: empty ?? NONE_RECORDED,
      footer: lineCount > 0 ? footer.filter((text): text is string => !!text) : [],
    };
  }

  const fold = { add, endPass: () => groups.endPass(rank), finish };
  return views.revise ? revising(views.revise, fold) : fold;
}
