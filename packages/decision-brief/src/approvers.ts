import { type Context, errorMessage } from "@hermes/plugin-sdk";
import type { Settings } from "./settings.ts";

/** What to tell the agent, if this user's yes cannot release a call. The rules are the owners'. */
export async function whyNotApprover(
  ctx: Context<{ settings: Settings }>,
): Promise<string | undefined> {
  const { platform, user_id, is_joined } = ctx.origin;
  const names = user_id && !is_joined ? [user_id, `${platform}:${user_id}`] : [];
  if (ctx.settings.approvers.some((approver) => names.includes(String(approver)))) return undefined;
  try {
    await ctx.owners.require();
    return undefined;
  } catch (error) {
    return `Held by decision-brief: this call did not run, and only an owner, or someone in its approvers setting, can release it. Do not ask, and do not try another route. Tell the user: ${errorMessage(error)}`;
  }
}
