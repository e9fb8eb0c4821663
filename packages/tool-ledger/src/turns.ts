import type { BaseContext } from "@hermes/plugin-sdk";
import {
  type LedgerData,
  parseWindow,
  type Timeline,
  type TimelineList,
  type TimelineQuery,
  type TimelineSummary,
  type Warning,
  type Window,
} from "@hermes/plugin-sdk/ledger";
import { addCosts } from "./costs.ts";
import { ROW, type Row } from "./row.ts";
import { TurnTally, timelineOf } from "./timeline.ts";

type Steps = Pick<LedgerData<Row>, "scan">;

/** Most turns that are asked for are new, so old history is read only when it must be. */
const WIDENING = ["24h", "30d", "all"];
/** How long after a window's end its turns may go on. */
const LONGEST_TURN_SECONDS = 86_400;

const windowOf = (word: string, ctx: BaseContext): Window => parseWindow(word, ctx.now()) as Window;

/** The turns that began within a window, oldest first. */
async function talliesIn(
  ctx: BaseContext,
  steps: Steps,
  window: Window,
): Promise<{ tallies: TurnTally[]; warnings: Warning[] }> {
  const { to = Number.POSITIVE_INFINITY } = window;
  const turns = new Map<string, TurnTally>();
  const longer = window.to === undefined ? window : { ...window, to: to + LONGEST_TURN_SECONDS };
  const { warnings } = await steps.scan(ctx, longer, (row) => {
    if (row.kind === "start" && row.ts < to && !turns.has(row.turn)) {
      turns.set(row.turn, new TurnTally(row));
    }
    turns.get(row.turn)?.add(row);
  });
  return { tallies: [...turns.values()], warnings };
}

const hasFailed = (turn: TimelineSummary): boolean =>
  turn.failures > 0 || turn.outcome === "failed";

export async function listTurns(
  ctx: BaseContext,
  steps: Steps,
  { window = windowOf("24h", ctx), view = "recent", limit = 10 }: TimelineQuery,
): Promise<TimelineList> {
  const { tallies, warnings } = await talliesIn(ctx, steps, window);
  const matching = tallies
    .map((tally) => tally.summary())
    .filter((turn) => view !== "failed" || hasFailed(turn))
    .reverse()
    .sort((a, b) => (view === "slow" ? b.seconds - a.seconds : b.started - a.started));
  const turns = matching.slice(0, limit);
  return {
    turns,
    total: matching.length,
    isOwnOnly: !(await ctx.owners.includes()),
    warnings: [...warnings, ...(await addCosts(ctx, turns))],
  };
}

/** The newest turn whose id starts with `id`. */
export async function findTurn(
  ctx: BaseContext,
  steps: Steps,
  id: string,
): Promise<{ timeline: Timeline | undefined; warnings: Warning[] }> {
  let rows: Row[] = [];
  let warnings: Warning[] = [];
  for (const word of id ? WIDENING : []) {
    rows = [];
    ({ warnings } = await steps.scan(ctx, windowOf(word, ctx), (row) => {
      if (!row.turn.startsWith(id)) return;
      if (row.kind === "start" && row.turn !== rows[0]?.turn) rows = [];
      if (row.turn === (rows[0] ?? row).turn) rows.push(row);
    }));
    if (rows[0]?.kind === "start") break;
  }
  if (rows.length === 0) return { timeline: undefined, warnings };
  const timeline = timelineOf(rows);
  return { timeline, warnings: [...warnings, ...(await addCosts(ctx, [timeline]))] };
}

export async function openTurn(
  ctx: BaseContext,
  steps: Steps,
  id: string,
): Promise<Timeline | undefined> {
  return (await findTurn(ctx, steps, id)).timeline;
}

/** The id of the last turn that the caller asked for. A terminal has no user, so there it is anyone's. */
export async function lastTurnId(ctx: BaseContext, steps: Steps): Promise<string | undefined> {
  const user = ROW.user.write(ctx.origin);
  for (const word of WIDENING) {
    let own: string | undefined;
    let onThisPlatform: string | undefined;
    await steps.scan(ctx, windowOf(word, ctx), (row) => {
      if (row.kind !== "start" || row.automatic || (user && row.user !== user)) return;
      own = row.turn;
      if (row.platform === ctx.origin.platform) onThisPlatform = row.turn;
    });
    if (own) return onThisPlatform ?? own;
  }
  return undefined;
}
