import { setImmediate as nextTurn } from "node:timers/promises";
import { PluginError } from "../../errors.ts";
import { Calendar, isPeriod, PERIODS } from "../calendar.ts";
import { type Grouping, isGrouping, type Sentence, type Views } from "../declaration.ts";
import { byInstance, INSTANCES } from "../instances.ts";
import { type Cell, count, picker, type Tally } from "../measures.ts";
import { summaryColumns } from "../metrics.ts";
import { compareCodePoints } from "../numbers.ts";
import { singular } from "../words.ts";
import type { Column, Fold, Table } from "./report.ts";

const UNKNOWN = "unknown";
export const NONE_RECORDED = "none recorded";
const LONGEST_STRETCH_MS = 5;
const LARGE_GROUP_ROWS = 1000;

interface Group<Row> {
  rows: number;
  /** The columns, then what orders the groups. */
  tallies: Tally<Row>[];
  /** Those that look at rows. */
  adders: Required<Tally<Row>>[];
}

export interface SummaryOptions {
  word: string;
  across?: readonly string[] | undefined;
  now: number;
  timeZone: string | undefined;
  total: boolean | undefined;
  metrics: readonly string[] | undefined;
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

/** Works through `items`, letting the event loop turn every few milliseconds. */
async function inTurns<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - since < LONGEST_STRETCH_MS) continue;
    await nextTurn();
    since = performance.now();
  }
}

/** Holds back each key's latest row until it is known that nothing revises it. */
function revising<Row>(
  { key, merge = (_earlier, later) => later }: NonNullable<Views<Row>["revise"]>,
  next: Fold<Row>,
): Fold<Row> {
  const keyOf = picker(key);
  const held = new Map<string, Row>();
  async function endSource(): Promise<void> {
    await inTurns(held.values(), next.add);
    held.clear();
  }
  return {
    endSource,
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
    async finish() {
      await endSource();
      return next.finish();
    },
  };
}

function newestFirst(a: string, b: string): number {
  return Number(a === UNKNOWN) - Number(b === UNKNOWN) || compareCodePoints(b, a);
}

/** The cells of labels that have a name. Namesakes are told apart by the end of their ids. */
function namedLabels(names: ReadonlyMap<string, string>): Map<string, Cell> {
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
  const names = new Map<string, string>();
  const { where } = views;
  const sentences: Sentence<Row>[] = [views.empty ?? NONE_RECORDED, views.footer ?? []].flat();
  const counters = sentences.flatMap((sentence) =>
    typeof sentence === "string" ? [] : [{ sentence, count: 0 }],
  );

  const newGroup = (): Group<Row> => {
    const tallies = measures.map((measure) => measure());
    return { rows: 0, tallies, adders: tallies.filter(({ add }) => add) as Group<Row>["adders"] };
  };
  const groups = new Map<string, Group<Row>>();
  // A row with several labels counts once in the total, so such totals cannot be merged.
  const total = newGroup();
  const listed = new Map<string, Group<Row>>();

  let finished = 0;

  function addTo(group: Group<Row>, row: Row, label: string, part = 1): void {
    group.rows += part;
    for (const tally of group.adders) tally.add(row, label, part);
    const name = nameOf?.(row, label);
    if (name && group !== total && label !== UNKNOWN) names.set(label, name);
  }

  function groupIn(map: Map<string, Group<Row>>, label: string): Group<Row> {
    let group = map.get(label);
    if (!group) {
      group = newGroup();
      map.set(label, group);
    }
    return group;
  }

  function mergeInto(into: Group<Row>, from: Group<Row>): void {
    into.rows += from.rows;
    for (const [index, tally] of from.tallies.entries()) into.tallies[index]?.merge?.(tally.state);
  }

  function add(row: Row): void {
    for (const counter of counters) if (counter.sentence.count(row)) counter.count++;
    if (where && !where(row)) return;
    const found = labelOf(row, "");
    if (typeof found !== "object" || found === null) {
      const label = found ? String(found) : UNKNOWN;
      addTo(groupIn(groups, label), row, label);
      return;
    }
    addTo(total, row, "");
    const labels = new Set(grouping.shared && found.length === 0 ? [""] : found);
    const part = grouping.shared ? 1 / labels.size : 1;
    for (const label of labels) addTo(groupIn(listed, label || UNKNOWN), row, label, part);
  }

  async function finish(): Promise<Table> {
    await inTurns(groups.values(), (group) => mergeInto(total, group));
    for (const [label, group] of listed) {
      const single = groups.get(label);
      if (single) mergeInto(group, single);
      groups.set(label, group);
    }
    const cellsOf = async ({ tallies, rows }: Group<Row>, label?: string): Promise<Cell[]> => {
      const cells: Cell[] = [];
      const context = { now, label, rows, allRows: total.rows };
      await inTurns(tallies, (tally) => void cells.push(tally.cell(context)));
      if (rows >= LARGE_GROUP_ROWS || ++finished % 256 === 0) await nextTurn();
      return cells;
    };
    const named = namedLabels(names);
    const labelCell = (label: string): Cell => named.get(label) ?? { value: label, text: label };
    const groupCell = across ? combinedCell : labelCell;
    const line = (first: Cell, cells: Cell[]): Cell[] => [first, ...cells.slice(0, shown.length)];
    const byLabel = isPeriod(word) ? newestFirst : compareCodePoints;
    const ranked: { label: string; cells: Cell[] }[] = [];
    for (const [label, group] of groups) ranked.push({ label, cells: await cellsOf(group, label) });
    ranked.sort((a, b) => {
      for (let index = shown.length; index < measures.length; index++) {
        const lead = Number(b.cells[index]?.value) - Number(a.cells[index]?.value);
        if (lead) return lead;
      }
      return byLabel(a.label, b.label);
    });
    const rule = options.total ? "always" : (table.total ?? "auto");
    const hasTotal = rule !== "never" && groups.size >= (rule === "always" ? 1 : 2);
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
      rows: ranked.map(({ label, cells }) => line(groupCell(label), cells)),
      total: hasTotal
        ? line(labelCell(table.totalLabel ?? "total"), await cellsOf(total))
        : undefined,
      rowCount: total.rows,
      empty: empty ?? NONE_RECORDED,
      footer: groups.size > 0 ? footer.filter((text): text is string => !!text) : [],
    };
  }

  return views.revise ? revising(views.revise, { add, finish }) : { add, finish };
}
