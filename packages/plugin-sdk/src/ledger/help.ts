import type { OutputFormat } from "../context.ts";
import { PluginError } from "../errors.ts";
import { chatSentence, fencedBlocks } from "../text/chat.ts";
import { cutText, printableText } from "../text/plain.ts";
import { vocabularyOf } from "./arguments.ts";
import { INSTANCES } from "./instances.ts";
import type { LedgerData } from "./ledger-data.ts";
import { PHONE_COLUMNS } from "./render/phone.ts";
import { singular } from "./words.ts";

type Form = [words: string, about: string, onAPhone?: string];

interface Options {
  isReadOnly?: boolean;
  /** Several instances write to its store. */
  isShared?: boolean;
}

function formsOf(ledger: LedgerData, isChat: boolean, { isReadOnly, isShared }: Options): Form[] {
  const { groups, hasSessions } = vocabularyOf(ledger);
  const isOwners = (word: string): boolean => !!ledger.ownerGroups?.includes(word);
  const forms: (Form | false)[] = [
    ["", `the last 24 hours, by ${singular(ledger.groups[0] ?? "")}`, "the last 24 hours"],
    ["7d", "the last 7 days; also 12h"],
    ["today", "a calendar day; also yesterday", "also yesterday"],
    ["2026-06-01", "a date; also 2026-06 or 2026-06-01..2026-06-07", "also 2026-06, or a..b"],
    ["all", "everything kept"],
    hasSessions && ["session", "the latest session", "this session"],
    ...groups.map(
      (word): Form => [word, `by ${singular(word)}${isOwners(word) ? "; owners only" : ""}`],
    ),
    !!isShared && [INSTANCES, "by instance; owners only"],
    ["recent 25", "the newest rows: 10, or up to 100", "the newest rows, up to 100"],
    isChat && ["wide", "every column and note"],
    ["--tz UTC", "dates in that time zone"],
    !isReadOnly && [
      "clear",
      "delete every row, history included; owners only",
      "delete all; owners only",
    ],
  ];
  return forms.filter((form) => form !== false);
}

/** The words that a ledger's command takes. In chat they fit a phone. */
export function helpText(ledger: LedgerData, format: OutputFormat, options: Options = {}): string {
  const forms = formsOf(ledger, format === "chat", options);
  const headline = `${ledger.title}. Words can be combined, such as /${ledger.command} 7d days.`;
  if (format === "chat") {
    const lines = forms.flatMap(([words, about, short = about]) => {
      const line = `${(words || "(none)").padEnd(10)}  ${short}`;
      return line.length <= PHONE_COLUMNS ? line : [words, `  ${short}`];
    });
    return `${headline}\n\n${fencedBlocks(lines.join("\n")).join("\n")}`;
  }
  const width = Math.max(...forms.map(([words]) => words.length));
  const lines = forms.map(
    ([words, about]) => `/${ledger.command} ${words.padEnd(width)}  ${about}`,
  );
  return `${headline}\n\n${lines.join("\n")}`;
}

/** The error for a word that a command does not know. The word stays text, and `help` follows it. */
export function unknownOption(word: string, help: string, format: OutputFormat): PluginError {
  const literal = format === "chat" ? chatSentence : printableText;
  return new PluginError("usage", `Unknown option: ${literal(cutText(word, 80, "…"))}\n\n${help}`);
}
