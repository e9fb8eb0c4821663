import type { Measure, Tally } from "../measures.ts";
import { inTurns } from "./in-turns.ts";
import { LabelRange, MOST_LABELS_IN_A_PASS } from "./label-range.ts";

/** The running figures of one line. */
export class Group<Row> {
  rows = 0;
  /** What to show for its label. */
  name: string | undefined;
  readonly tallies: Tally<Row>[];

  constructor(measures: readonly Measure<Row>[]) {
    this.tallies = measures.map((measure) => measure());
  }

  add(row: Row, label: string, part = 1): void {
    this.rows += part;
    for (const tally of this.tallies) tally.add?.(row, label, part);
  }

  merge(other: Group<Row>): void {
    this.rows += other.rows;
    this.name ??= other.name;
    for (const [index, { state }] of other.tallies.entries()) this.tallies[index]?.merge?.(state);
  }
}

export type Line<Row> = [label: string, group: Group<Row>];

/** The lines of one table, from as many passes over the rows as they need. */
export class Groups<Row> {
  readonly total: Group<Row>;
  /** Stands for the lines that were not kept. */
  readonly rest: Group<Row>;
  /** In order, as of the last pass that ended. */
  kept: Line<Row>[] = [];
  lineCount = 0;
  readonly range = new LabelRange();
  readonly #measures: readonly Measure<Row>[];
  readonly #most: number | undefined;
  readonly #single = new Map<string, Group<Row>>();
  /** Of rows with several labels. These count once in the total, so they are not merged into it. */
  readonly #listed = new Map<string, Group<Row>>();

  /** Without `most`, it keeps every line and needs one pass. */
  constructor(measures: readonly Measure<Row>[], most: number | undefined) {
    this.#measures = measures;
    this.#most = most;
    this.total = new Group(measures);
    this.rest = new Group(measures);
  }

  /** The group that counts this label's rows, unless that is left to another pass. */
  find(label: string, isListed: boolean): Group<Row> | undefined {
    const groups = isListed ? this.#listed : this.#single;
    const known = groups.get(label);
    if (known || !this.range.includes(label)) return known;
    groups.set(label, new Group(this.#measures));
    if (this.#most !== undefined && groups.size > MOST_LABELS_IN_A_PASS) {
      for (const dropped of this.range.halve([...this.#single.keys(), ...this.#listed.keys()])) {
        this.#single.delete(dropped);
        this.#listed.delete(dropped);
      }
    }
    return groups.get(label);
  }

  /** Ranks the lines so far, and keeps the first. True if the rows must be read again. */
  async endPass(rank: (lines: Line<Row>[]) => Promise<Line<Row>[]>): Promise<boolean> {
    const groups = this.#single;
    await inTurns(groups.values(), (group) => this.total.merge(group));
    for (const [label, group] of this.#listed) {
      const single = groups.get(label);
      if (single) group.merge(single);
      groups.set(label, group);
    }
    this.lineCount += groups.size;
    this.kept = await rank([...this.kept, ...groups]);
    groups.clear();
    this.#listed.clear();
    const others = this.kept.splice(this.#most ?? this.kept.length);
    await inTurns(others, ([, group]) => this.rest.merge(group));
    return this.range.advance();
  }
}
