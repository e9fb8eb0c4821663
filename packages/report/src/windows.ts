import { PluginError } from "@hermes/plugin-sdk";
import { parseArguments } from "@hermes/plugin-sdk/internal";
import {
  Calendar,
  counted,
  type Period,
  parseWindow,
  type Window,
} from "@hermes/plugin-sdk/ledger";
import { PAGE_WINDOWS } from "./page-windows.ts";

const HOUR = 3600;
const DAY = 86_400;
const PERIOD_WORDS = ["days", "weeks", "months"];

export interface Clock {
  now: number;
  timeZone: string;
}

/** A window, what it is compared with, and the period that the user asked to see it by. */
export interface Span {
  window: Window;
  previous: Window | undefined;
  period: Period | undefined;
}

/** The first day of the same number of whole months, or else of days, before day `first`. */
function earlierDay(first: number, end: number): [number, string] {
  const [start, stop] = [new Date(first * DAY * 1000), new Date(end * DAY * 1000)];
  if (start.getUTCDate() !== 1 || stop.getUTCDate() !== 1) {
    return [2 * first - end, before(end - first, "day")];
  }
  const years = stop.getUTCFullYear() - start.getUTCFullYear();
  const months = 12 * years + stop.getUTCMonth() - start.getUTCMonth();
  return [start.setUTCMonth(start.getUTCMonth() - months) / 1000 / DAY, before(months, "month")];
}

function before(count: number, noun: string): string {
  return `the ${count === 1 ? noun : counted(count, noun)} before`;
}

/** The period before a window. One that is still running is compared with as much of the last. */
export function previousWindow(
  { label, from, to }: Window,
  { now, timeZone }: Clock,
): Window | undefined {
  if (from === undefined || from > now) return undefined;
  if (to === undefined) {
    const length = /^last (.*)/.exec(label)?.[1]?.replace(/^1 /, "") ?? "same span";
    return { label: `the ${length} before`, from: Math.max(0, 2 * from - now), to: from };
  }
  const calendar = new Calendar(timeZone);
  const [day, name] = earlierDay(calendar.dayOf(from), calendar.dayOf(to));
  const start = day < 0 ? 0 : calendar.startOf(day);
  if (to <= now) return { label: name, from: start, to: from };
  return { label: `as much of ${name}`, from: start, to: Math.min(from, start + now - from) };
}

function spanOf(window: Window, clock: Clock, period?: Period): Span {
  return { window, previous: previousWindow(window, clock), period };
}

/** What the command's words ask for. */
export function askedSpan(words: readonly string[], clock: Clock): Span {
  const text = words.join(" ");
  const vocabulary = { command: "report", groups: PERIOD_WORDS, hasSessions: false };
  const foreign = /\b(?:clear|recent|help|day)\b/i.exec(text)?.[0];
  const request = foreign ? undefined : parseArguments(text, vocabulary, clock);
  if (request?.action !== "report") {
    throw new PluginError(
      "usage",
      `report does not take "${request?.action === "unknown" ? request.word : (foreign ?? text)}"; give a window such as 7d, today, 2026-06 or all, and days, weeks or months`,
    );
  }
  const window = request.query.window ?? (parseWindow("7d", clock.now) as Window);
  return spanOf(window, clock, request.query.group as Period | undefined);
}

/** The page's choices: the usual ones, and `asked` in its place among them or first. */
export function pageSpans(asked: Span, clock: Clock): Span[] {
  const usual = Object.keys(PAGE_WINDOWS).map((word) => {
    const window = parseWindow(word, clock.now, clock.timeZone) as Window;
    return window.label === asked.window.label ? asked : spanOf(window, clock);
  });
  return usual.includes(asked) ? usual : [asked, ...usual];
}

/** A period that gives a chart from `from` to `to` a readable number of bars. */
export function fittingPeriod(from: number, to: number): Period {
  if (to - from <= 73 * HOUR) return "hours";
  return to - from <= 400 * DAY ? "days" : "months";
}

/** The name of every period from `from` to `to`, oldest first. */
export function periodLabels(period: Period, from: number, to: number, timeZone: string): string[] {
  const labelOf = new Calendar(timeZone).labeller(period);
  const labels = new Set<string>();
  const step = period === "hours" ? HOUR / 2 : DAY / 2;
  for (let time = from; time < to; time += step) labels.add(labelOf(time));
  if (from < to) labels.add(labelOf(to - 0.001));
  return [...labels];
}
