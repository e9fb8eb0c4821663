import { type BaseContext, type Context, errorMessage } from "@hermes/plugin-sdk";
import type { TimelineSummary, Warning } from "@hermes/plugin-sdk/ledger";

/** A turn's side calls, such as its title, can end after it. */
const LATE_CALL_SECONDS = 600;

/**
 * Sets each turn's `cost` from the first ledger that declares a cost and a grouping by turn.
 * A timeline is of use without it, so a failure is only a warning.
 */
export async function addCosts(
  ctx: BaseContext,
  turns: readonly TimelineSummary[],
): Promise<Warning[]> {
  if (turns.length === 0) return [];
  const { ledgers } = ctx as Context<{ needs: "ledgers" }>;
  const window = {
    label: "these turns",
    from: turns.reduce((first, { started }) => Math.min(first, started), Infinity) - 1,
    to:
      turns.reduce((last, turn) => Math.max(last, turn.started + turn.seconds), 0) +
      LATE_CALL_SECONDS,
  };
  try {
    for (const { name, metrics, dimensions } of await ledgers.list()) {
      const cost = metrics.find(({ role }) => role === "cost");
      const group = Object.keys(dimensions).find((word) => dimensions[word] === "turn");
      if (!cost || !group) continue;
      const { rows } = await ledgers.query(name, { window, group, metrics: [cost.key] });
      const costs = new Map(rows.map(([label, cell]) => [label?.id ?? label?.value, cell]));
      for (const turn of turns) turn.cost = costs.get(turn.id);
      break;
    }
    return [];
  } catch (error) {
    return [{ code: "failed", message: `Costs are left out: ${errorMessage(error)}` }];
  }
}
