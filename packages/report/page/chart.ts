import Plot from "uplot";
import type { PageLedger } from "../src/page-types.ts";
import { element, numberOf, picker, textOf } from "./dom.ts";

const HEIGHT = 190;
const TICK_STEPS = [1, 2, 3, 4, 6, 7, 12, 14, 24, 30, 60, 90, 180, 365];
const WHOLE_STEPS = Array.from({ length: 16 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const SUFFIXES: Record<string, string> = { seconds: "s", percent: "%", bytes: " B" };

const drawn = new Map<HTMLElement, { plot?: Plot; draw(): void }>();
const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) drawn.get(target as HTMLElement)?.draw();
});

/** A canvas does not follow the style sheet by itself. */
export function redrawCharts(): void {
  for (const { draw } of drawn.values()) draw();
}

export function dropCharts(): void {
  resizing.disconnect();
  for (const { plot } of drawn.values()) plot?.destroy();
  drawn.clear();
}

function tickText(label = ""): string {
  if (label.length > 10) return label.endsWith(" 00:00") ? label.slice(5, 10) : label.slice(11);
  return label.length === 10 ? label.slice(5) : label;
}

function optionsFor(
  box: HTMLElement,
  axis: string[],
  unit: string,
  isWhole: boolean,
): Plot.Options {
  // A property may hold a formula, which only its use as a colour works out.
  const colour = (name: string): string => {
    box.style.color = `var(${name})`;
    return getComputedStyle(box).color;
  };
  const font = `12px ${getComputedStyle(box).fontFamily}`;
  const common = { stroke: colour("--muted"), font, ticks: { show: false } };
  return {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: [-0.5, axis.length - 0.5] },
      y: {
        range: (_, least, most) => [Math.min(0, least ?? 0), Math.max(0, most ?? 0) * 1.05 || 1],
      },
    },
    axes: [
      {
        ...common,
        size: 28,
        space: 60,
        incrs: TICK_STEPS,
        grid: { show: false },
        values: (_, ticks) => ticks.map((at) => tickText(axis[at])),
      },
      {
        ...common,
        size: 54,
        space: 36,
        ...(isWhole && { incrs: WHOLE_STEPS }),
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) =>
          ticks.map(
            (value) =>
              `${unit === "usd" ? "$" : ""}${compact.format(value)}${SUFFIXES[unit] ?? ""}`,
          ),
      },
    ],
    series: [
      {},
      {
        fill: colour("--bar"),
        width: 0,
        points: { show: false },
        paths: Plot.paths.bars?.({ size: [0.72, 56], radius: 0.08 }),
      },
    ],
  };
}

/** Bars over time for any one of a ledger's figures. The table by period holds the same numbers. */
export function chart({ title, periods }: PageLedger, axis: string[]): HTMLElement | undefined {
  const figures = periods.columns
    .map((column, at) => ({ ...column, at }))
    .filter(({ unit }) => !["text", "date", "time"].includes(unit));
  const money = figures.find(
    ({ unit, at }) => unit === "usd" && periods.rows.some((row) => numberOf(row[at]) !== null),
  );
  const opening = money ?? figures[0];
  if (!opening || axis.length === 0) return undefined;
  let figure = opening;
  const rows = new Map(periods.rows.map((row) => [textOf(row[0]), row]));
  const box = element("div", { class: "chart", role: "img" });
  const readout = element("p", { class: "readout" });
  const state: { plot?: Plot; draw(): void } = {
    draw() {
      const cells = axis.map((label) => rows.get(label)?.[figure.at]);
      const values = cells.map(numberOf);
      const peak = values.indexOf(Math.max(...values.map((value) => value ?? -Infinity)));
      const read = (at: number): string =>
        `${axis[at]}: ${cells[at] === undefined ? "nothing recorded" : textOf(cells[at])}`;
      const resting = peak < 0 ? "No figures" : `Highest, ${read(peak)}`;
      const setCursor = ({ cursor: { idx } }: Plot): void => {
        readout.textContent = typeof idx === "number" ? read(idx) : resting;
      };
      readout.textContent = resting;
      box.setAttribute(
        "aria-label",
        `${title}: ${figure.name} by ${periods.columns[0]?.name}. ${resting}`,
      );
      const isWhole = values.every((value) => value === null || Number.isInteger(value));
      const options = {
        ...optionsFor(box, axis, figure.unit, isWhole),
        hooks: { setCursor: [setCursor] },
      };
      state.plot?.destroy();
      state.plot = new Plot(options, [axis.map((_, at) => at), values], box);
    },
  };
  drawn.set(box, state);
  resizing.observe(box);
  const choices = picker(
    `${title}: figure to chart`,
    figures.map(({ name }) => name),
    figures.indexOf(figure),
    (index) => {
      figure = figures[index] ?? figure;
      state.draw();
    },
  );
  return element(
    "div",
    { class: "over-time" },
    element("div", { class: "bar" }, choices, readout),
    box,
  );
}
