import { PluginError } from "../errors.ts";
import { Calendar } from "./calendar.ts";
import { INSTANCES } from "./instances.ts";
import type { LedgerData } from "./ledger-data.ts";
import type { Query } from "./report/report.ts";
import { ALL_TIME, isDate, parseWindow, type Window } from "./window.ts";

export const LONGEST_ARGUMENTS = 1000;
const DEFAULT_RECENT = 10;
const MOST_RECENT = 100;
const HELP_WORDS = ["help", "-h", "--help"];
// Phones turn two hyphens into a dash.
const ZONE_OPTION = /^(?:--|[—–])tz(?:=(.*))?$/i;

/** What one ledger's command understands, beyond the words that all share. */
export interface Vocabulary {
  command: string;
  /** Its grouping words, periods included. */
  groups: readonly string[];
  hasSessions: boolean;
}

export function vocabularyOf({ command, listedGroups, hasSessions }: LedgerData): Vocabulary {
  return {
    command,
    groups: [...listedGroups, "days", "weeks", "months"],
    hasSessions: !!hasSessions,
  };
}

export type Request =
  | { action: "help" }
  | { action: "clear" }
  | { action: "unknown"; word: string }
  | { action: "report"; query: Query; isWide?: boolean };

function takeZone(typed: readonly string[]): { words: string[]; zone: string | undefined } {
  const words: string[] = [];
  let zone: string | undefined;
  for (let index = 0; index < typed.length; index++) {
    const word = typed[index] as string;
    const option = ZONE_OPTION.exec(word);
    if (!option) {
      words.push(word.toLowerCase());
      continue;
    }
    zone = option[1] ?? typed[++index];
    if (!zone)
      throw new PluginError("usage", "--tz needs a time zone, such as --tz Europe/Berlin.");
    // It refuses a zone that does not exist.
    new Calendar(zone);
  }
  return { words, zone };
}

/** Two dates mean the range between them, as do `a to b` and `a .. b`. */
function joinDates(words: string[]): string[] {
  const text = words.join(" ").replace(/(-\d\d) (?:to|\.\.) (?=\d{4}-)/, "$1..");
  const joined = text.split(" ").filter(Boolean);
  const dates = joined.filter(isDate);
  if (dates.length < 2) return joined;
  if (dates.length > 2) {
    throw new PluginError("usage", "Give one date, or a range such as 2026-06-01..2026-06-07.");
  }
  return joined.map((word) => (isDate(word) ? dates.toSorted().join("..") : word));
}

export function parseArguments(
  text: string,
  { command, groups, hasSessions }: Vocabulary,
  clock: { now: number; timeZone: string | undefined },
): Request {
  if (text.length > LONGEST_ARGUMENTS) {
    const advice = `see /${command} help`;
    throw new PluginError(
      "usage",
      `The arguments are over ${LONGEST_ARGUMENTS} characters; ${advice}.`,
    );
  }
  const taken = takeZone(text.split(/\s+/).filter(Boolean));
  const words = joinDates(taken.words);
  const timeZone = taken.zone ?? clock.timeZone;
  const isRecent = words.includes("recent");
  const plain = ["day", "recent", "clear", "wide", ...(hasSessions ? ["session"] : [])];
  let window: Window | undefined;
  let recent: number | undefined;
  let group: string | undefined;
  for (const word of words) {
    const named = parseWindow(word, clock.now, timeZone);
    const count = isRecent && /^\d{1,3}$/.test(word) ? Number(word) : 0;
    if (named) window ??= named;
    else if (count >= 1 && count <= MOST_RECENT) recent ??= count;
    else if (groups.includes(word) || word === INSTANCES) group ??= word;
    else if (HELP_WORDS.includes(word)) return { action: "help" };
    else if (!plain.includes(word)) return { action: "unknown", word };
  }
  if (words.includes("clear")) {
    if (!taken.zone && words.every((word) => word === "clear")) return { action: "clear" };
    throw new PluginError(
      "usage",
      `Nothing was deleted: clear takes no other word. /${command} clear deletes every row, history included.`,
    );
  }
  if (words.includes("session")) window = { label: "latest session", session: true };
  else if (words.includes("all")) window = ALL_TIME;
  const report = { action: "report", ...(words.includes("wide") && { isWide: true }) } as const;
  if (isRecent) return { ...report, query: { window, timeZone, recent: recent ?? DEFAULT_RECENT } };
  // A table of weeks or months says nothing about 24 hours.
  if (group === "weeks" || group === "months") window ??= ALL_TIME;
  return { ...report, query: { window, timeZone, group } };
}
