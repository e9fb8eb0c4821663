import { PluginError } from "../errors.ts";
import { cutText, printableText } from "../text/plain.ts";
import { UNDATED } from "./row-codec.ts";

const DAY = 86_400;
const HOUR = 3600;
const MOST_CACHED_DAYS = 20_000;

export const PERIODS = ["hours", "days", "weeks", "months"] as const;
export type Period = (typeof PERIODS)[number];

export function isPeriod(word: string): word is Period {
  return (PERIODS as readonly string[]).includes(word);
}

/** `YYYY-MM-DD` for a count of days since 1970. */
export function dateOfDay(day: number): string {
  return new Date(day * DAY * 1000).toISOString().slice(0, 10);
}

/** The reverse of `dateOfDay`; `undefined` if there is no such date. */
export function dayOfDate(date: string): number | undefined {
  const day = Date.parse(`${date}T00:00:00Z`) / 1000 / DAY;
  return Number.isInteger(day) && dateOfDay(day) === date ? day : undefined;
}

/** The least whole number in (low, high] that passes, given that `high` does. */
function firstPassing(low: number, high: number, passes: (time: number) => boolean): number {
  let [fails, holds] = [low, high];
  while (holds - fails > 1) {
    const middle = Math.floor((fails + holds) / 2);
    if (passes(middle)) holds = middle;
    else fails = middle;
  }
  return holds;
}

function offsetReader(zone: string | undefined): (time: number) => number {
  // These two spare the process the memory of Intl's data.
  if (zone === undefined) return (time) => -60 * new Date(time * 1000).getTimezoneOffset();
  if (zone.toUpperCase() === "UTC") return () => 0;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" });
  } catch (cause) {
    const shown = printableText(cutText(zone, 60, "…"));
    const advice = "use a name such as Europe/Berlin or UTC";
    throw new PluginError("usage", `Unknown time zone: ${shown}; ${advice}.`, { cause });
  }
  return (time) => {
    const found = /GMT([+−-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(time * 1000));
    const [, sign, hours = 0, minutes = 0, seconds = 0] = found ?? [];
    const offset = Number(hours) * HOUR + Number(minutes) * 60 + Number(seconds);
    return sign === "+" ? offset : -offset;
  };
}

/** Local dates in one time zone. It asks the zone's rules about each day once, not about each row. */
export class Calendar {
  readonly #readOffset: (time: number) => number;
  readonly #days = new Map<number, { before: number; changesAt: number; after: number }>();

  /** `zone` is an IANA name, or `undefined` for the machine's. An unknown one is a `usage` error. */
  constructor(zone: string | undefined) {
    this.#readOffset = offsetReader(zone);
  }

  /** The local day of a time, counted from 1970-01-01. */
  dayOf(time: number): number {
    return Math.floor(this.#localTime(time) / DAY);
  }

  /** The first moment of a local day, in epoch seconds. */
  startOf(day: number): number {
    return firstPassing((day - 1) * DAY, (day + 1) * DAY, (time) => this.dayOf(time) >= day);
  }

  /** `YYYY-MM-DD` */
  dateOf(time: number): string {
    return dateOfDay(this.dayOf(time));
  }

  /** A function that names the period of a time. Weeks are named by their Monday. */
  labeller(period: Period): (time: number) => string {
    const step = period === "hours" ? HOUR : DAY;
    const labels = new Map<number, string>();
    const name = (index: number): string => {
      if (period === "hours") {
        return `${new Date(index * HOUR * 1000).toISOString().slice(0, 13).replace("T", " ")}:00`;
      }
      // Day 0 was a Thursday.
      if (period === "weeks") return dateOfDay(index - ((index + 3) % 7));
      return dateOfDay(index).slice(0, period === "months" ? 7 : 10);
    };
    return (time) => {
      if (Object.is(time, UNDATED)) return "";
      const index = Math.floor(this.#localTime(time) / step);
      let label = labels.get(index);
      if (label === undefined) {
        label = name(index);
        labels.set(index, label);
      }
      return label;
    };
  }

  #localTime(time: number): number {
    const utcDay = Math.floor(time / DAY);
    let offsets = this.#days.get(utcDay);
    if (!offsets) {
      const [start, end] = [utcDay * DAY, (utcDay + 1) * DAY];
      const [before, after] = [this.#readOffset(start), this.#readOffset(end)];
      const changesAt =
        before === after ? end : firstPassing(start, end, (at) => this.#readOffset(at) !== before);
      offsets = { before, changesAt, after };
      if (this.#days.size >= MOST_CACHED_DAYS) this.#days.clear();
      this.#days.set(utcDay, offsets);
    }
    return time + (time < offsets.changesAt ? offsets.before : offsets.after);
  }
}
