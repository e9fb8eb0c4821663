import { needsAbsent } from "./absent.ts";
import { type Format, formats } from "./formats.ts";
import { type Cell, cellOf, type Measure, measureOf, type Tally, type Value } from "./measures.ts";

/**
 * A column worked out from other measures. `compute` gets their values, with 0 for no data, and
 * returns a value for `format`, or a whole cell.
 */
export function combine<Row>(
  parts: readonly Measure<NoInfer<Row>>[],
  compute: (...values: number[]) => Value | Cell,
  format: Format = formats.number,
): Measure<Row> {
  return measureOf<Row, Tally<Row>[]>(() => parts.map((part) => part()), {
    unit: format.unit,
    add(row, label, part) {
      for (const tally of this.state) tally.add?.(row, label, part);
    },
    merge(others) {
      for (const [index, other] of others.entries()) this.state[index]?.merge?.(other.state);
    },
    cell(context) {
      const result = compute(...this.state.map((tally) => Number(tally.cell(context).value)));
      const isCell = typeof result === "object" && result !== null;
      return isCell ? result : cellOf(result, format, context.now);
    },
  });
}

/**
 * One measure divided by another, over the rows that have what both need. Dividing by 0 gives no
 * data; `formats.percent` scales by 100.
 */
export function ratio<Row>(
  above: Measure<NoInfer<Row>>,
  below: Measure<NoInfer<Row>>,
  format: Format = formats.decimals(1),
): Measure<Row> {
  const scale = format.unit === "percent" ? 100 : 1;
  const quotient = combine<Row>([above, below], (a, b) => (scale * a) / b, format);
  return (): Tally<Row, { leftOut: number; parts: unknown }> => {
    const tally = quotient();
    const state = { leftOut: 0, parts: tally.state };
    return {
      unit: format.unit,
      state,
      add(row, label, part = 1) {
        if (needsAbsent(row, (watched) => quotient().add?.(watched, label))) state.leftOut += part;
        else tally.add?.(row, label, part);
      },
      merge({ leftOut, parts }) {
        state.leftOut += leftOut;
        tally.merge?.(parts);
      },
      cell: (context) => tally.cell({ ...context, rows: context.rows - state.leftOut }),
    };
  };
}
