import { inlineText, perLoad } from "@hermes/plugin-sdk";
import type { UsageContext } from "./budget-state.ts";
import { isUnpriced, MAIN_TASK, type Row } from "./row.ts";
import { tellOwnerlessHost } from "./tell-owner.ts";

const MOST_MODELS = 200;

/** By model: whether its latest call had no cost. */
const verdictsIn = perLoad(() => new Map<string, boolean>());

/** For a priced row under a cap or budget in dollars, which a call without a cost would escape. */
export function noticeUnpriced(ctx: UsageContext, row: Row): void {
  // A streamed side call never has counts, and the report says so.
  if (row.failed || (row.cost === "unreported" && row.task !== MAIN_TASK)) return;
  const verdicts = verdictsIn(ctx);
  const model = `${row.model} (${row.provider})`;
  if (verdicts.get(model) === isUnpriced(row)) return;
  if (verdicts.size >= MOST_MODELS) verdicts.clear();
  verdicts.set(model, isUnpriced(row));
  const key = `unpriced ${model}`;
  if (!isUnpriced(row)) {
    ctx.notice(key, undefined);
    return;
  }
  const about = (name: string): string =>
    row.cost === "unpriced"
      ? `No price is known for ${name}, so caps and budgets in dollars do not count its calls. Add it to the prices setting, or cap tokens.`
      : `A call to ${name} came without token counts, so caps and budgets cannot count it.`;
  ctx.notice(key, about(model));
  ctx.background(() => tellOwnerlessHost(ctx, key, about(inlineText(model))));
}
