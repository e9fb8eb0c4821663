import {
  type CommandExtras,
  inlineText,
  PluginError,
  packMessages,
  printableText,
  type Reply,
} from "@hermes/plugin-sdk";
import type { UsageContext } from "../budget-state.ts";
import { emptyCallBy } from "./enforce.ts";
import { allowExample, inChat, resetOf, subjectOf, useOf } from "./messages.ts";
import { hasCaps, isReached, meterOf, type Reading } from "./meter.ts";
import { type Cap, capProblems, describeCap, formatAmount, inUnit, readAmount } from "./rules.ts";
import { namelessOf } from "./scopes.ts";
import { CAPS_DOCUMENT } from "./sums.ts";

type CommandContext = UsageContext & CommandExtras;

const MOST_LISTED = 5;
const NO_CAPS = "No cap is set. Add one to the caps setting, such as { usd: 10, per: day }.";

const literalIn = (ctx: CommandContext): ((name: string) => string) =>
  ctx.format === "chat" ? inChat : printableText;

/** The caller's own scopes, used or not. */
function callersReadings(ctx: UsageContext): Reading[] {
  const meter = meterOf(ctx);
  const row = emptyCallBy(ctx, ctx.origin, ctx.origin.session_id);
  return meter.scopes.of(row).map((scope) => meter.reading(scope));
}

export function readingsOf(ctx: UsageContext, cap: Cap): Reading[] {
  const used = meterOf(ctx).readings(cap, ctx.now());
  if (used.length === 0) return callersReadings(ctx).filter((own) => own.cap === cap && !own.name);
  return used.map((each) =>
    ctx.settings.names || !each.name ? each : { ...each, name: namelessOf(each.key) },
  );
}

/** A guest's own are those of their person and of their direct chat. */
function isOwn({ origin }: CommandContext, { each, per }: Cap): boolean {
  const isDirect = origin.chat_type === "dm" || origin.chat_id === origin.user_id;
  return each === "user" || (isDirect && (each === "chat" || per === "session"));
}

function capsData(ctx: CommandContext, listed: [Cap, Reading[]][], isOwner: boolean): string {
  const shown = (amount: number, { unit }: Cap): number => amount / (inUnit(1, unit) ?? 1);
  const caps = listed.map(([cap, readings]) => ({
    [cap.unit]: shown(cap.limit, cap),
    per: cap.per,
    each: cap.each ?? null,
    use: readings.map((reading) => ({
      name: reading.name || null,
      used: isOwner || isOwn(ctx, cap) ? shown(reading.used, cap) : null,
      limit: shown(reading.limit, cap),
      reached: isReached(reading),
      resets_at: cap.per === "session" ? null : reading.until,
    })),
  }));
  return JSON.stringify({ version: 1, caps }, null, 2);
}

/** `/spend caps` */
export async function showCaps(args: string, ctx: CommandContext): Promise<Reply> {
  if (args || ctx.format === "csv") {
    throw new PluginError("usage", "/spend caps takes no other word, and gives text or JSON.");
  }
  const meter = meterOf(ctx);
  if (hasCaps(ctx)) await meter.refresh(ctx);
  const isOwner = await ctx.owners.includes();
  const listed = meter.scopes.caps.map((cap): [Cap, Reading[]] => [
    cap,
    isOwner ? readingsOf(ctx, cap) : callersReadings(ctx).filter((own) => own.cap === cap),
  ]);
  if (ctx.format === "json") return capsData(ctx, listed, isOwner);
  const lineOf = (reading: Reading): string => {
    const who = isOwner && reading.name ? `${literalIn(ctx)(reading.name)}: ` : "";
    const reached = isReached(reading) ? `reached; ${resetOf(ctx, reading)}` : "";
    if (!isOwner && !isOwn(ctx, reading.cap)) return `- ${reached || "not reached"}`;
    return `- ${who}${useOf(reading)}${reached && `, ${reached}`}`;
  };
  const parts = listed.flatMap(([cap, readings]) => {
    if (!isOwner && readings.length === 0) return [];
    const lines = readings.slice(0, MOST_LISTED).map(lineOf);
    if (readings.length > MOST_LISTED) lines.push(`- and ${readings.length - MOST_LISTED} more`);
    return [`Cap of ${describeCap(cap)}:`, ...(lines.length > 0 ? lines : ["- unused"])].join("\n");
  });
  if (isOwner) {
    const literal = ctx.format === "chat" ? (text: string) => inlineText(text, 400) : printableText;
    parts.push(...capProblems(ctx.settings.caps).map(({ message }) => literal(message)));
  }
  if (parts.length === 0) return isOwner ? NO_CAPS : "No cap applies to you.";
  return ctx.format === "chat" ? packMessages(parts) : parts.join("\n\n");
}

/** Those that are reached: the caller's own first, then the latest. */
function reachedReadings(ctx: CommandContext): Reading[] {
  const own = new Set(callersReadings(ctx).map(({ key }) => key));
  const lastAt = ({ told }: Reading): number => told?.at ?? 0;
  return meterOf(ctx)
    .scopes.caps.flatMap((cap) => readingsOf(ctx, cap))
    .filter(isReached)
    .sort((a, b) => Number(own.has(b.key)) - Number(own.has(a.key)) || lastAt(b) - lastAt(a));
}

/** `/spend allow 5 [name]` */
export async function allowMore(args: string, ctx: CommandContext): Promise<string> {
  await ctx.owners.require();
  const [, typed = "", named = ""] = /^(\S+(?:\s+(?:tokens?|usd)\b)?)\s*(.*)$/is.exec(args) ?? [];
  const amount = readAmount(typed);
  if (!amount?.value) {
    const forms = "/spend allow 5, /spend allow 500k tokens, or /spend allow 5 and a name";
    throw new PluginError("usage", `Say how much to add: ${forms}.`);
  }
  if (!hasCaps(ctx)) throw new PluginError("usage", NO_CAPS);
  const meter = meterOf(ctx);
  await meter.refresh(ctx);
  // 500k means tokens, if a cap on them is reached too.
  const likely = amount.unit ?? (amount.value >= 10_000 ? "tokens" : "usd");
  const fitting = reachedReadings(ctx).filter(
    ({ cap, name }) =>
      cap.unit === (amount.unit ?? cap.unit) && name.toLowerCase().includes(named.toLowerCase()),
  );
  const exact = fitting.filter(({ name }) => named && name.toLowerCase() === named.toLowerCase());
  const choices = exact.length > 0 ? exact : fitting;
  const chosen = choices.find(({ cap }) => cap.unit === likely) ?? choices[0];
  if (!chosen) {
    const what = named || amount.unit ? "No such cap" : "No cap";
    throw new PluginError("usage", `${what} is reached, so nothing was added. See /spend caps.`);
  }
  const { cap, key, name, until } = chosen;
  const added = inUnit(amount.value, cap.unit);
  if (!added || (cap.unit === "usd" && likely !== "usd")) {
    const advice = `try ${allowExample(chosen)}, or raise the cap in the settings`;
    throw new PluginError("usage", `That amount does not fit ${describeCap(cap)}; ${advice}.`);
  }
  await meter.change(ctx, ({ counters }) => {
    const counter = counters[key] ?? { used: 0, name, until };
    counters[key] = { ...counter, allowed: (counter.allowed ?? 0) + added };
  });
  const subject = (reading: Reading): string => subjectOf(reading, literalIn(ctx));
  const period = cap.per === "day" ? "today" : `for this ${cap.per}`;
  const left = reachedReadings(ctx)
    .filter((each) => each.cap.per !== "session" || each.key === key)
    .slice(0, MOST_LISTED)
    .map((each) => `${subject(each)} (${describeCap(each.cap)})`);
  const done = `Added ${formatAmount(added, cap.unit)} ${period} to the cap of ${subject(chosen)}: ${useOf(meter.reading(chosen))} used.`;
  if (ctx.format === "json") return JSON.stringify({ version: 1, message: done });
  return left.length > 0 ? `${done}\nStill stopped: ${left.join(", ")}.` : done;
}

/** Runs `/spend clear` so that the caps keep what the deleted rows had used. */
export async function keepingCaps(
  ctx: CommandContext,
  clear: () => Promise<Reply>,
): Promise<Reply> {
  const meter = meterOf(ctx);
  if (hasCaps(ctx)) await meter.save(ctx);
  const reply = await clear();
  if (!hasCaps(ctx)) {
    await ctx.store.document(CAPS_DOCUMENT).update(async () => undefined);
    return reply;
  }
  await meter.change(ctx, ({ counters }) => {
    for (const [key, counter] of Object.entries(counters)) {
      counters[key] = { ...counter, cleared: counter.used, name: counter.name && namelessOf(key) };
    }
  });
  if (ctx.format === "json" || ctx.format === "csv") return reply;
  return `${reply} Caps still count what was spent in their period: see /spend caps.`;
}
