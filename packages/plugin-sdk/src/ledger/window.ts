import { PluginError } from "../errors.ts";
import { Calendar, dateOfDay, dayOfDate } from "./calendar.ts";

/** Which rows a report covers: `from <= ts < to`, in epoch seconds. A missing end is open. */
export interface Window {
  /** As the title shows it, such as `last 7 days`. */
  label: string;
  from?: number;
  to?: number;
  /** Only the rows of the caller's session; in a terminal, of the one that wrote last. */
  session?: boolean;
}

export const ALL_TIME: Window = { label: "all recorded" };

const SPAN = /^(\d{1,4})([hd])$/;
const DATES = /^(\d{4}-\d\d(?:-\d\d)?)(?:(\.\.|…)(\d{4}-\d\d(?:-\d\d)?)?)?$/;

export function isDate(word: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(word);
}

export function lastHours(hours: number, now: number): Window {
  return { label: `last ${hours} hour${hours === 1 ? "" : "s"}`, from: now - hours * 3600 };
}

/** The first day of a date or month, and the day after its last. */
function daysOf(text: string): [number, number] {
  const first = dayOfDate(isDate(text) ? text : `${text}-01`);
  if (first === undefined || first < 0 || text >= "9999") {
    throw new PluginError(
      "usage",
      `There is no date ${text}; write one as 2026-06-30, from 1970 on.`,
    );
  }
  if (isDate(text)) return [first, first + 1];
  return [first, dayOfDate(`${dateOfDay(first + 31).slice(0, 7)}-01`) as number];
}

/**
 * The window that one lower-case word names: `7d`, `12h`, `all`, `today`, `yesterday`,
 * `2026-06-01`, `2026-06`, `2026-06-01..2026-06-07` or `2026-06-01..`. Any other gives `undefined`.
 */
export function parseWindow(word: string, now: number, timeZone?: string): Window | undefined {
  if (word === "all") return ALL_TIME;
  const [, digits, unit] = SPAN.exec(word) ?? [];
  const length = Number(digits);
  if (length > 0 && unit === "h") return lastHours(length, now);
  if (length > 0) {
    return { label: `last ${length} day${length === 1 ? "" : "s"}`, from: now - length * 86_400 };
  }
  const [, first, dots, last] = DATES.exec(word) ?? [];
  if (first === undefined && word !== "today" && word !== "yesterday") return undefined;
  const calendar = new Calendar(timeZone);
  if (first === undefined) {
    const day = calendar.dayOf(now) - (word === "today" ? 0 : 1);
    return { label: word, from: calendar.startOf(day), to: calendar.startOf(day + 1) };
  }
  const from = calendar.startOf(daysOf(first)[0]);
  if (dots && !last) return { label: `since ${first}`, from };
  const to = calendar.startOf(daysOf(last ?? first)[1]);
  if (last && to <= from) {
    throw new PluginError("usage", `That range runs backwards; write ${last}..${first}.`);
  }
  return { label: last && last !== first ? `${first} to ${last}` : first, from, to };
}
