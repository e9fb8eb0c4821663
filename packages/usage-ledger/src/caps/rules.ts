import type { SettingProblem } from "@hermes/plugin-sdk";
import { formatDollars, NANOS_PER_DOLLAR } from "../cost.ts";

const UNITS = ["usd", "tokens"] as const;
const PERS = ["session", "day", "week", "month"] as const;
const EACH = ["user", "chat", "job"] as const;
const SYNONYMS: Record<string, string> = { daily: "day", weekly: "week", monthly: "month" };
const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };
const AMOUNT = /^(\$)?(\d+|\d*\.\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?) ?([km])? ?(\$|usd|tokens?)?$/i;
const LARGEST = { usd: 1e6, tokens: 1e15 };

export type Unit = (typeof UNITS)[number];

export interface Cap {
  /** What it measures. It leaves out the limit, so that a changed limit keeps the sums. */
  kind: string;
  unit: Unit;
  /** In billionths of a dollar, or in tokens. */
  limit: number;
  per: (typeof PERS)[number];
  each: (typeof EACH)[number] | undefined;
}

/** Reads `5`, `$0.50`, `2M` or `500k tokens`. `unit` is set where the text names one. */
export function readAmount(written: unknown): { value: number; unit?: Unit } | undefined {
  if (typeof written === "number") return written >= 0 ? { value: written } : undefined;
  const match = typeof written === "string" && AMOUNT.exec(written.trim());
  if (!match) return undefined;
  const [, sign, digits = "", scale = "", word = sign] = match;
  const value = Number(digits.replaceAll(",", "")) * (SCALES[scale.toLowerCase()] ?? 1);
  return word ? { value, unit: /^t/i.test(word) ? "tokens" : "usd" } : { value };
}

/** `value` as sums are kept, or nothing if that would be too large to add up exactly. */
export function inUnit(value: number, unit: Unit): number | undefined {
  if (value > LARGEST[unit]) return undefined;
  return Math.round(unit === "usd" ? value * NANOS_PER_DOLLAR : value);
}

export function formatAmount(amount: number, unit: Unit): string {
  if (unit === "usd") return formatDollars(amount / NANOS_PER_DOLLAR);
  return `${String(amount).replace(/\B(?=(?:\d{3})+$)/g, ",")} tokens`;
}

/** Such as `$1.00 a day for each user`. */
export function describeCap({ limit, unit, per, each }: Cap): string {
  return `${formatAmount(limit, unit)} a ${per}${each ? ` for each ${each}` : ""}`;
}

function oneOf<Word extends string>(words: readonly Word[], written: unknown): Word | undefined {
  const typed = String(written).trim().toLowerCase();
  return words.find((word) => [typed, SYNONYMS[typed]].includes(word) || `${word}s` === typed);
}

/** The cap, or what is wrong with it. */
function readCap(written: unknown): Cap | string {
  if (typeof written !== "object" || !written || Array.isArray(written)) {
    return "write it as { usd: 10, per: day }";
  }
  const fields = written as Record<string, unknown>;
  const stray = Object.keys(fields).find((key) => ![...UNITS, "per", "each"].includes(key));
  if (stray) return `it has no key ${stray}; use usd or tokens, per, and each`;
  const [unit, second] = UNITS.filter((name) => name in fields);
  if (!unit || second) return "give it either usd or tokens";
  const amount = readAmount(fields[unit]);
  const limit = amount && (amount.unit ?? unit) === unit ? inUnit(amount.value, unit) : undefined;
  if (limit === undefined) return `${unit} must be a number from 0 to ${LARGEST[unit]}`;
  const per = oneOf(PERS, fields.per);
  if (!per) return "per must be session, day, week or month";
  const each = oneOf(EACH, fields.each);
  if (!each && fields.each != null) return "each must be user, chat or job";
  return { kind: `${unit} ${per} ${each ?? "all"}`, unit, limit, per, each };
}

/** The caps that can be read. Of two that measure the same, the lower is the one that acts. */
export function readCaps(written: readonly unknown[]): Cap[] {
  const byKind = new Map<string, Cap>();
  for (const cap of written.map(readCap)) {
    if (typeof cap === "string") continue;
    if (cap.limit < (byKind.get(cap.kind)?.limit ?? Infinity)) byKind.set(cap.kind, cap);
  }
  return [...byKind.values()];
}

export function capProblems(written: readonly unknown[]): SettingProblem[] {
  return written.flatMap((entry, index) => {
    const fault = readCap(entry);
    if (typeof fault !== "string") return [];
    const message = `caps: cap ${index + 1}, ${JSON.stringify(entry)}, stops nothing: ${fault}`;
    return { key: "caps", message };
  });
}
