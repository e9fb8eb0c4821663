import { needsAbsent } from "./absent.ts";
import { type Format, formats, type Unit } from "./formats.ts";
import { compareCodePoints, roundTo, valueAtRank } from "./numbers.ts";

/** `null` is a figure with no data, shown as `-`. */
export type Value = string | number | boolean | null;

/** One place in a table: the value for programs and its text for people. */
export interface Cell {
  value: Value;
  text: string;
  /** The value leaves something out, so it is only a lower bound. */
  partial?: boolean;
  /** The label that its rows were grouped by, where the cell shows a name for it. */
  id?: string;
  /** In a line's first cell: its label in each grouping of the query's `across`. */
  labels?: string[];
}

/** With `sum`, the figures of groups and periods add up to the total. */
export type Aggregate = "sum" | "median" | "other";

export type KeysOf<Row, T> = { [K in keyof Row]: Row[K] extends T ? K : never }[keyof Row];

/** A field's name, or a function of the row and of the label that it is grouped under. */
export type Picker<Row, T> = KeysOf<Row, T> | ((row: Row, label: string) => T);

export interface CellContext {
  now: number;
  /** The group's label; `undefined` in the total row. */
  label: string | undefined;
  /** The rows in this group, and in all groups. */
  rows: number;
  allRows: number;
}

/** The running state of one column in one group. */
export interface Tally<Row, State = unknown> {
  unit: Unit;
  aggregate?: Aggregate;
  state: State;
  /** `part` is below 1 where a row is shared among several labels. Default 1. */
  add?(row: Row, label: string, part?: number): void;
  /** Takes in the state of another tally of the same column. Totals are made this way. */
  merge?(state: State): void;
  cell(context: CellContext): Cell;
}

/** A summary column. It is called once for each group. */
export type Measure<Row> = () => Tally<Row>;

/** A measure whose tallies share their functions, since a table can have thousands of groups. */
export function measureOf<Row, State>(
  start: () => State,
  methods: Omit<Tally<Row, State>, "state"> & ThisType<Tally<Row, State>>,
): Measure<Row> {
  const { unit, aggregate, add, merge, cell } = methods;
  return () => ({ unit, aggregate, state: start(), add, merge, cell });
}

type Numeric = number | null | undefined;

export function picker<Row, T>(pick: Picker<Row, T>): (row: Row, label: string) => T {
  return typeof pick === "function" ? pick : (row) => row[pick] as T;
}

/** Like `picker`, but with no value for a row that is older than a field which `pick` reads. */
function storedValue<Row, T>(pick: Picker<Row, T>): (row: Row, label: string) => T | undefined {
  const read = picker(pick);
  return (row, label) =>
    needsAbsent(row, (watched) => read(watched, label)) ? undefined : read(row, label);
}

function aggregated<Row>(aggregate: Aggregate, measure: Measure<Row>): Measure<Row> {
  return () => Object.assign(measure(), { aggregate });
}

export function cellOf(value: Value | undefined, format: Format | undefined, now: number): Cell {
  if (typeof value === "string") return { value, text: value };
  if (typeof value === "boolean") return { value, text: value ? "yes" : "no" };
  if (typeof value !== "number" || !Number.isFinite(value)) return { value: null, text: "-" };
  return { value, text: (format ?? formats.number).text(value, now) };
}

/** A column that needs nothing but the group's label and size. */
export function fromGroup<Row>(
  compute: (group: CellContext) => Value,
  format?: Format,
): Measure<Row> {
  return measureOf(() => undefined, {
    unit: format?.unit ?? "text",
    cell: (context) => cellOf(compute(context), format, context.now),
  });
}

/** The number of rows, or of those for which `where` is truthy. */
export function count<Row>(where?: Picker<NoInfer<Row>, unknown>): Measure<Row> {
  if (where === undefined)
    return aggregated(
      "sum",
      fromGroup(({ rows }) => rows, formats.whole),
    );
  const test = picker(where);
  return measureOf<Row, number>(() => 0, {
    unit: "number",
    aggregate: "sum",
    add(row, label, part = 1) {
      if (test(row, label)) this.state += part;
    },
    merge(state) {
      this.state += state;
    },
    cell({ now }) {
      return cellOf(this.state, formats.whole, now);
    },
  });
}

/** The group's percentage of all rows. */
export function share<Row>(): Measure<Row> {
  return fromGroup(({ rows, allRows }) => (100 * rows) / allRows, formats.percent);
}

function reduce<Row>(
  pick: Picker<Row, Numeric>,
  format: Format,
  join: (a: number, b: number) => number,
  isDivisible = false,
): Measure<Row> {
  const read = picker(pick);
  const joined = (state: number, value: number): number =>
    Number.isNaN(state) ? value : join(state, value);
  // NaN stands for no data and keeps the state a plain number, which is faster.
  return measureOf<Row, number>(() => Number.NaN, {
    unit: format.unit,
    add(row, label, part = 1) {
      const value = read(row, label);
      if (typeof value !== "number" || Number.isNaN(value)) return;
      this.state = joined(this.state, isDivisible ? value * part : value);
    },
    merge(state) {
      if (!Number.isNaN(state)) this.state = joined(this.state, state);
    },
    cell({ now }) {
      return cellOf(this.state, format, now);
    },
  });
}

/** Like every numeric measure, it leaves out null values, and has no data if all are null. */
export function sum<Row>(
  pick: Picker<NoInfer<Row>, Numeric>,
  format: Format = formats.number,
): Measure<Row> {
  return aggregated(
    "sum",
    reduce<Row>(pick, format, (a, b) => a + b, true),
  );
}

export function maximum<Row>(
  pick: Picker<NoInfer<Row>, Numeric>,
  format: Format = formats.number,
): Measure<Row> {
  return reduce<Row>(storedValue(pick), format, Math.max);
}

/** The age of the newest row. */
export function latest<Row extends { ts: number }>(): Measure<Row> {
  return maximum<Row>((row) => row.ts, formats.age);
}

function ranked<Row>(
  pick: Picker<Row, Numeric>,
  format: Format,
  choose: (values: Float64Array) => number | undefined,
): Measure<Row> {
  const read = storedValue(pick);
  // Its own values come first. A total refers to its groups' instead of holding them a second time.
  return measureOf<Row, [number[], ...number[][]]>(() => [[]], {
    unit: format.unit,
    add(row, label) {
      const value = read(row, label);
      if (typeof value === "number" && !Number.isNaN(value)) this.state[0].push(value);
    },
    merge(parts) {
      for (const part of parts) this.state.push(part);
    },
    cell({ now }) {
      const all = new Float64Array(this.state.reduce((length, part) => length + part.length, 0));
      let filled = 0;
      for (const part of this.state) {
        all.set(part, filled);
        filled += part.length;
      }
      return cellOf(choose(all), format, now);
    },
  });
}

/** The middle value, or the mean of the two middle ones. */
export function median<Row>(
  pick: Picker<NoInfer<Row>, Numeric>,
  format: Format = formats.number,
): Measure<Row> {
  const middle = ranked<Row>(pick, format, (values) => {
    const low = valueAtRank(values, (values.length - 1) >> 1);
    const high = values.length % 2 === 1 ? low : valueAtRank(values, values.length >> 1);
    return low === undefined || high === undefined ? undefined : (low + high) / 2;
  });
  return aggregated("median", middle);
}

/** The value nearest to `percent` of the way up, without interpolation. */
export function percentile<Row>(
  percent: number,
  pick: Picker<NoInfer<Row>, Numeric>,
  format: Format = formats.number,
): Measure<Row> {
  return ranked<Row>(pick, format, (values) =>
    valueAtRank(values, roundTo((percent / 100) * (values.length - 1))),
  );
}

type Identity = string | number | true | null | undefined;

function combination<Row>(names: readonly KeysOf<Row, Identity>[]): (row: Row) => Identity {
  return (row) => {
    const values = names.map((name) => row[name]);
    const last = values.at(-1);
    return last || last === 0 ? JSON.stringify(values) : true;
  };
}

/**
 * The number of different non-empty values. A row for which `pick` gives `true` counts by itself.
 * A list of fields, such as `["session", "turn"]`, counts their combinations, and a row whose last
 * one is empty counts by itself.
 */
export function distinct<Row>(
  pick: Picker<NoInfer<Row>, Identity> | readonly KeysOf<NoInfer<Row>, Identity>[],
): Measure<Row> {
  const read = storedValue<Row, Identity>(typeof pick === "object" ? combination<Row>(pick) : pick);
  return (): Tally<Row, { seen: Set<string | number>; alone: number }> => {
    const state = { seen: new Set<string | number>(), alone: 0 };
    return {
      unit: "number",
      state,
      add(row, label) {
        const value = read(row, label);
        if (value === true) state.alone++;
        else if (value || value === 0) state.seen.add(value);
      },
      merge({ seen, alone }) {
        for (const value of seen) state.seen.add(value);
        state.alone += alone;
      },
      cell: ({ now }) => cellOf(state.seen.size + state.alone, formats.whole, now),
    };
  };
}

type Candidate = string | number;

export interface TopOptions {
  /** Default true: `rate_limit (3)`. */
  showCount?: boolean;
  /** Orders values that are equally common. Default: by code point. */
  ties?(a: string, b: string): number;
}

/** The commonest value. `pick` may give several, or an object of values and their weights. */
export function top<Row>(
  pick: Picker<
    NoInfer<Row>,
    Candidate | readonly Candidate[] | Readonly<Record<string, number>> | null | undefined
  >,
  { showCount = true, ties = compareCodePoints }: TopOptions = {},
): Measure<Row> {
  const read = storedValue(pick);
  return (): Tally<Row, Map<Candidate, number>> => {
    const state = new Map<Candidate, number>();
    const raise = (value: Candidate, by: number): void =>
      void state.set(value, (state.get(value) ?? 0) + by);
    return {
      unit: "text",
      state,
      add(row, label) {
        const found = read(row, label);
        if (found === null || found === undefined) return;
        if (typeof found !== "object") raise(found === "" ? "unknown" : found, 1);
        else if (Array.isArray(found)) for (const value of found) raise(value, 1);
        else for (const [value, weight] of Object.entries(found)) raise(value, Number(weight));
      },
      merge(other) {
        for (const [value, times] of other) raise(value, times);
      },
      cell({ now }) {
        const [best] = [...state].sort((a, b) => b[1] - a[1] || ties(String(a[0]), String(b[0])));
        if (!best) return cellOf(null, undefined, now);
        return { value: best[0], text: showCount ? `${best[0]} (${best[1]})` : String(best[0]) };
      },
    };
  };
}
