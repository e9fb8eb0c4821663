import { PluginError } from "@hermes/plugin-sdk";
import { counted, formats, type TimelineSummary, type Window } from "@hermes/plugin-sdk/ledger";
import { label } from "../page-data.ts";
import { type TabContext, timeText } from "./context.ts";
import type { TabTimeline, TabTurn, TabTurns } from "./types.ts";

const ORDERS = ["recent", "slow", "failed"] as const;
const KINDS = ["model", "tool", "subagent", "approval", "other"] as const;
const MOST_TURNS = 20;
const MOST_STEPS = 500;

const durationOf = (seconds: number): string => formats.wait.text(seconds, 0);

function tabTurn(turn: TimelineSummary, ctx: TabContext): TabTurn {
  const { id, outcome, failures, platform, modelCalls, toolCalls, cost } = turn;
  const facts = [
    platform,
    counted(modelCalls, "model call"),
    counted(toolCalls, "tool"),
    cost?.text,
  ];
  return {
    id,
    outcome,
    failures,
    when: timeText(turn.started, ctx),
    duration: durationOf(turn.seconds),
    about: label(facts.filter(Boolean).join(" · ")),
  };
}

export async function tabTimeline(id: string, ctx: TabContext): Promise<TabTimeline> {
  const timeline = id ? await ctx.ledgers.timeline(id) : undefined;
  if (!timeline) throw new PluginError("usage", "That turn is not on record. Refresh the list.");
  const { seconds, steps, spent } = timeline;
  return {
    ...tabTurn(timeline, ctx),
    seconds,
    steps: steps.slice(0, MOST_STEPS).map((step) => ({
      ...step,
      name: label(step.name),
      detail: label(step.detail),
      duration: durationOf(step.seconds),
    })),
    spent: KINDS.filter((kind) => spent[kind] > 0).map((kind) => ({
      kind,
      seconds: spent[kind],
      duration: durationOf(spent[kind]),
    })),
    cut:
      steps.length > MOST_STEPS
        ? `These are the first ${MOST_STEPS} of ${steps.length} steps.`
        : undefined,
  };
}

export async function tabTurns(window: Window, order: string, ctx: TabContext): Promise<TabTurns> {
  const view = ORDERS.find((each) => each === order);
  if (!view) throw new PluginError("usage", `The order must be one of ${ORDERS.join(", ")}.`);
  const { turns = [], total = 0 } =
    (await ctx.ledgers.timelines({ window, view, limit: MOST_TURNS })) ?? {};
  return {
    turns: turns.map((turn) => tabTurn(turn, ctx)),
    total,
    first: turns[0] && (await tabTimeline(turns[0].id, ctx)),
  };
}
