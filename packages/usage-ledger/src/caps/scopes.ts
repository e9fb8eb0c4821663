import type { Calendar } from "@hermes/plugin-sdk/ledger";
import { type Row, sessionOf } from "../row.ts";
import { spenderOf } from "../whose.ts";
import type { Cap } from "./rules.ts";

const DAY_SECONDS = 86_400;
/** A session that has been idle for this long starts from nothing. */
export const SESSION_SECONDS = 31 * DAY_SECONDS;

export interface Span {
  from: number;
  to: number;
}

/** One cap as it applies to one person, chat, job or session, or to all, in one period. */
export interface Scope {
  cap: Cap;
  key: string;
  /** Whom it holds, by name. Empty for the whole profile. */
  name: string;
  /** When its sum is no longer needed. */
  until: number;
}

/** The local day, week from Monday, or month that a time is in. */
export function spanOf(calendar: Calendar, per: Cap["per"], time: number): Span {
  const day = calendar.dayOf(time);
  const date = new Date(day * DAY_SECONDS * 1000);
  const lastOfMonth = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0));
  const [past, length] =
    per === "month"
      ? [date.getUTCDate() - 1, lastOfMonth.getUTCDate()]
      : per === "week"
        ? [(date.getUTCDay() + 6) % 7, 7]
        : [0, 1];
  return { from: calendar.startOf(day - past), to: calendar.startOf(day - past + length) };
}

/** Finds the scopes that a call falls under. */
export class Scopes {
  readonly caps: readonly Cap[];
  readonly calendar: Calendar;
  readonly #spans = new Map<Cap["per"], Span>();

  constructor(caps: readonly Cap[], calendar: Calendar) {
    this.caps = caps;
    this.calendar = calendar;
  }

  of(row: Row): Scope[] {
    const scopes: Scope[] = [];
    for (const cap of this.caps) {
      const { kind, per, each } = cap;
      const period = per === "session" ? sessionOf(row) : this.#span(per, row.ts).from;
      const who = each ? row[each] : "all";
      if (period === "" || !who) continue;
      const name = each ? row[`${each}_name`] || who : per === "session" ? spenderOf(row) : "";
      const until = per === "session" ? row.ts + SESSION_SECONDS : this.#span(per, row.ts).to;
      scopes.push({ cap, key: `${kind}/${period}/${who}`, name, until });
    }
    return scopes;
  }

  /** The time of the oldest row that can still count. */
  since(now: number): number {
    const starts = this.caps.map(({ per }) =>
      per === "session" ? now - SESSION_SECONDS : this.#span(per, now).from,
    );
    return Math.min(...starts);
  }

  #span(per: Cap["per"], time: number): Span {
    const latest = this.#spans.get(per);
    if (latest && time >= latest.from && time < latest.to) return latest;
    const span = spanOf(this.calendar, per, time);
    this.#spans.set(per, span);
    return span;
  }
}

/** What stands for a scope's name where names are not kept: its holder's hash, or its session's. */
export function namelessOf(key: string): string {
  const [, period = "", who = ""] = key.split("/");
  return who === "all" ? period : who;
}

export const kindOf = (key: string): string => key.slice(0, key.indexOf("/"));
