import { roundTo, toDecimals, withSeparators } from "./numbers.ts";

/** What a column's values are. `time` is epoch seconds; `percent` runs to 100. Only `text` is ever shortened. */
export type Unit = "text" | "date" | "time" | "number" | "seconds" | "bytes" | "percent" | "usd";

/** How a number is shown to people. JSON and CSV carry the number itself. */
export interface Format {
  unit: Unit;
  text(value: number, now: number): string;
}

const AGE_UNITS = [
  [86_400, "d"],
  [3600, "h"],
  [60, "m"],
] as const;

const SIZE_UNITS = [
  [1024 ** 3, "GB"],
  [1024 ** 2, "MB"],
  [1024, "KB"],
] as const;

function sixtieths(value: number, large: string, small: string): string {
  const rest = String(Math.floor(value % 60)).padStart(2, "0");
  return `${Math.floor(value / 60)}${large}${rest}${small}`;
}

function ageText(time: number, now: number): string {
  const age = Math.max(0, now - time);
  const [size, unit] = AGE_UNITS.find(([seconds]) => age >= seconds) ?? [1, "s"];
  return `${Math.floor(age / size)}${unit} ago`;
}

function waitText(seconds: number): string {
  if (seconds < 10) return `${toDecimals(seconds, 1)}s`;
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  return seconds < 3600 ? sixtieths(seconds, "m", "s") : sixtieths(seconds / 60, "h", "m");
}

function durationText(seconds: number): string {
  return seconds < 60 ? `${toDecimals(seconds, 1)}s` : sixtieths(roundTo(seconds), "m", "s");
}

function bytesText(bytes: number): string {
  const found = SIZE_UNITS.find(([size]) => bytes >= size);
  return found ? `${toDecimals(bytes / found[0], 1)} ${found[1]}` : `${Math.floor(bytes)} B`;
}

const define = (unit: Unit, text: Format["text"]): Format => ({ unit, text });

export const formats = {
  /** `2` or `2.5`: up to three decimals. */
  number: define("number", (value) => String(roundTo(value, 3))),
  /** `1321` */
  whole: define("number", (value) => toDecimals(value, 0)),
  /** `1,321` */
  thousands: define("number", withSeparators),
  /** `decimals(1)` gives `2.0`. */
  decimals: (digits: number): Format => define("number", (value) => toDecimals(value, digits)),
  /** `38%` */
  percent: define("percent", (value) => `${toDecimals(value, 0)}%`),
  /** `0.92s` */
  seconds: define("seconds", (value) => `${toDecimals(value, 2)}s`),
  /** `4.2s`, `42s`, `2m05s`, `1h02m` */
  wait: define("seconds", waitText),
  /** `42.0s`, `120m00s` */
  duration: define("seconds", durationText),
  /** `511 B`, `35.2 KB` */
  bytes: define("bytes", bytesText),
  /** `2h ago`, from epoch seconds. */
  age: define("time", ageText),
} as const;
