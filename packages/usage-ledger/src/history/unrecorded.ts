import type { PastUsage } from "@hermes/plugin-sdk";
import { callsOf, MAIN_TASK, ROW, type Row } from "../row.ts";

const TOKENS = [
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "reasoning_tokens",
] as const;
/** How far the host's time for a call can be from ours. */
export const SLACK_SECONDS = 60;

type Counts = Pick<PastUsage, "calls" | (typeof TOKENS)[number]>;

const hasTokens = (counts: Counts): boolean => TOKENS.some((name) => counts[name] > 0);
const totalOf = (counts: Counts): number => TOKENS.reduce((sum, name) => sum + counts[name], 0);

export const taskOf = ({ task }: PastUsage): string => ROW.task.write(task || MAIN_TASK);

/** Takes from both what they have in common. */
function cancel(entry: Counts, recorded: Counts): void {
  for (const name of ["calls", ...TOKENS] as const) {
    const common = Math.min(entry[name], recorded[name]);
    entry[name] -= common;
    recorded[name] -= common;
  }
}

/** How well a row of the same session fits an entry; 0 if the entry cannot be counting it. */
function fit(entry: PastUsage, row: Row): number {
  const isSameTask = taskOf(entry) === row.task;
  // The advisers of a Mixture of Agents are side calls to us, and the main loop to the host.
  const isMainLoop = row.task === MAIN_TASK || row.task.startsWith("moa_");
  if (!isSameTask && !(entry.is_main_loop && isMainLoop)) return 0;
  const isSameModel = entry.model === row.model || entry.model === row.response_model;
  return (
    1 + 4 * Number(isSameModel) + 2 * Number(isSameTask) + Number(entry.provider === row.provider)
  );
}

/**
 * The host's books less the ledger's rows, imported ones included. That is all that keeps a call
 * from counting twice, so it holds however an earlier import ended.
 */
export class Unrecorded {
  readonly #entries: [left: PastUsage, whole: PastUsage][];
  readonly #bySession = new Map<string, PastUsage[]>();
  /** Side calls that their session's entries do not count: the host may book them to another. */
  readonly #strays: (Counts & { ts: number; task: string })[] = [];

  constructor(history: readonly PastUsage[]) {
    this.#entries = history.map((entry) => [{ ...entry }, entry]);
    for (const [entry] of this.#entries) {
      const session = ROW.session.write(entry.session_id);
      this.#bySession.set(session, [...(this.#bySession.get(session) ?? []), entry]);
    }
  }

  subtract(row: Row): void {
    const entries = this.#bySession.get(row.session);
    const mayStray = row.task !== MAIN_TASK && row.imported_calls === 0;
    if (!row.has_usage || (!entries && !mayStray)) return;
    const { ts, task } = row;
    const counts = Object.fromEntries(TOKENS.map((name) => [name, row[name]]));
    const recorded = { ...(counts as Counts), calls: callsOf(row), ts, task };
    const fitting = entries?.filter((entry) => fit(entry, row) > 0) ?? [];
    for (const entry of fitting.sort((a, b) => fit(b, row) - fit(a, row))) cancel(entry, recorded);
    if (mayStray && hasTokens(recorded)) this.#strays.push(recorded);
  }

  /** Oldest first. An entry that was recorded in part keeps that part of its cost. */
  remaining(): PastUsage[] {
    const remaining: PastUsage[] = [];
    for (const [entry, whole] of this.#entries) {
      if (hasTokens(entry) && !entry.is_main_loop) this.#cancelStrays(entry);
      if (!hasTokens(entry)) continue;
      const share = totalOf(entry) / totalOf(whole);
      const { cost_usd, estimated_usd } = entry;
      remaining.push({
        ...entry,
        cost_usd: cost_usd && cost_usd * share,
        estimated_usd: estimated_usd && estimated_usd * share,
      });
    }
    return remaining.sort((a, b) => a.first_at - b.first_at);
  }

  #cancelStrays(entry: PastUsage): void {
    const [from, to] = [entry.first_at - SLACK_SECONDS, entry.last_at + SLACK_SECONDS];
    for (const stray of this.#strays) {
      if (stray.ts >= from && stray.ts <= to && stray.task === entry.task) cancel(entry, stray);
    }
  }
}
