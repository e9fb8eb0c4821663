import { inlineText } from "@hermes/plugin-sdk";
import { Calendar } from "@hermes/plugin-sdk/ledger";
import type { UsageContext } from "../budget-state.ts";
import { ledger } from "../ledger.ts";
import { nanosOf, type Row, tokensOf } from "../row.ts";
import { spenderOf } from "../whose.ts";
import type { Reading } from "./meter.ts";
import { describeCap, formatAmount } from "./rules.ts";
import { spanOf } from "./scopes.ts";

const TOP_SPENDERS = 3;
const LONGEST_NAME = 40;

export function resetOf(ctx: UsageContext, { cap, until }: Reading): string {
  if (cap.per === "session") return "resets with a new session";
  const date = new Calendar(ctx.timeZone).dateOf(until);
  return `resets on ${date} at 00:00${ctx.timeZone ? ` ${ctx.timeZone}` : ""}`;
}

/** Such as `the job Digest`. `literal` keeps a name from being read as markup. */
export function subjectOf({ cap, name }: Reading, literal: (name: string) => string): string {
  if (cap.each) return `the ${cap.each} ${literal(name)}`.trim();
  return cap.per === "session" ? `a session${name && ` of ${literal(name)}`}` : "this profile";
}

export const useOf = ({ used, limit, cap }: Reading): string =>
  `${formatAmount(used, cap.unit).replace(" tokens", "")} of ${formatAmount(limit, cap.unit)}`;

export const allowExample = ({ cap }: Reading): string =>
  `/spend allow ${cap.unit === "usd" ? "5" : "500k"}`;

/** A guest or a group may read it, so it gives nobody's spending away. */
export function refusalOf(ctx: UsageContext, reading: Reading): string {
  const cap = `the spending cap of ${describeCap(reading.cap)}`;
  return `I have stopped, because ${cap} is reached. It ${resetOf(ctx, reading)}. An owner can add to it with ${allowExample(reading)}.`;
}

export const inChat = (name: string): string => inlineText(name, LONGEST_NAME);

async function topSpenders(ctx: UsageContext, { cap }: Reading): Promise<string> {
  const { from } = spanOf(new Calendar(ctx.timeZone), cap.per, ctx.now());
  const spenders = new Map<string, { name: string; amount: number }>();
  const visit = (row: Row): void => {
    const name = spenderOf(row);
    const id = row.job || row.user || name;
    const amount = cap.unit === "usd" ? nanosOf(row) : tokensOf(row);
    spenders.set(id, { name, amount: amount + (spenders.get(id)?.amount ?? 0) });
  };
  await ledger.scan(ctx, { label: cap.per, from }, visit, { everyone: true });
  const top = [...spenders.values()]
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .slice(0, TOP_SPENDERS)
    .map(({ name, amount }) => `${inChat(name)} ${formatAmount(amount, cap.unit)}`);
  const period = cap.per === "week" || cap.per === "month" ? `this ${cap.per}` : "today";
  return top.length > 0 ? `Top spenders ${period}: ${top.join(", ")}.` : "";
}

/** What an owner is told. `row` is the call that reached the cap or was refused. */
export async function alarmOf(ctx: UsageContext, reading: Reading, row: Row): Promise<string> {
  const last = reading.name ? "" : `, last by ${inChat(spenderOf(row))}`;
  const lines = [
    `The cap of ${describeCap(reading.cap)} has stopped ${subjectOf(reading, inChat)}: ${useOf(reading)} used${last}. It ${resetOf(ctx, reading)}.`,
    await topSpenders(ctx, reading).catch(() => ""),
    `${allowExample(reading)} adds to it, and /spend caps shows every cap.`,
  ];
  return lines.filter(Boolean).join("\n");
}
