export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

const digits = (value: number): string => String(Number(value.toPrecision(3)));

export function duration(seconds: number): string {
  if (seconds < 1e-3) return `${digits(seconds * 1e6)} µs`;
  return seconds < 1 ? `${digits(seconds * 1e3)} ms` : `${digits(seconds)} s`;
}

export function printHeader(): void {
  console.log("| Measure | Figure | Against | Ratio (spread) |\n|---|---|---|---|");
}

export function printFigure(measure: string, figure: string): void {
  console.log(`| ${measure} | ${figure} | | |`);
}

export interface Comparison {
  rounds: number;
  ours(): Promise<number>;
  against(): Promise<number>;
}

export function printRatio(
  measure: string,
  row: { figures: string[]; ratio: number; spread: number[] },
): void {
  const { figures, ratio, spread } = row;
  const shown = (value: number): string => value.toFixed(ratio > 0.9 && ratio < 2 ? 3 : 2);
  const range = `${shown(ratio)} (${spread.map(shown).join("–")})`;
  console.log(`| ${[measure, ...figures, range].join(" | ")} |`);
}

/** Runs both sides in alternation. The spread is the middle half of the ratios, or all of a few. */
export async function compare(
  measure: string,
  { rounds, ours, against }: Comparison,
): Promise<void> {
  const [mine, theirs]: number[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    mine.push(await ours());
    theirs.push(await against());
  }
  const ratios = mine.map((each, round) => each / theirs[round]);
  printRatio(measure, {
    figures: [mine, theirs].map((times) => duration(median(times))),
    ratio: median(ratios),
    spread: (rounds < 8 ? [0, 1] : [0.25, 0.75]).map((share) => quantile(ratios, share)),
  });
}
