import { keepHint } from "../6-cases/kept-cases.ts";
import { notify, send, skillLabel } from "../chat/messages.ts";
import { isSameChat, type Repair } from "../repair/repair.ts";
import { readRepair } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

function outcomeText(ctx: Ctx, repair: Repair): string | undefined {
  const { id } = repair;
  const label = skillLabel(repair);
  switch (repair.state) {
    case "applied":
      return `Your repair ${id} was approved and applied to ${label}.${keepHint(ctx, repair)}`;
    case "rejected":
      return `Your repair ${id} was rejected. Nothing was changed.`;
    case "undone":
      if (repair.preference) return `An owner undid your preference of repair ${id}.`;
      return `Your repair ${id} was undone in ${label}.`;
    case "failed":
      return `Your repair ${id} was approved but not applied, as ${repair.error}. To draft again: /feedback retry ${id}`;
    default:
      return undefined;
  }
}

/** Tells the requester where someone else's verdict has moved their repair since `earlier`. */
export async function tellRequester(ctx: Ctx, earlier: Repair): Promise<void> {
  const repair = await readRepair(ctx, earlier.id);
  const { decided_by, origin, state } = repair;
  if (!decided_by || state === earlier.state) return;
  const hasSeenIt = isSameChat(decided_by, origin) && decided_by.thread_id === origin.thread_id;
  const text = outcomeText(ctx, repair);
  if (text && !hasSeenIt) await notify(ctx, repair, text);
}

/** Gives later news of a write to whoever ordered it, and its outcome to the requester. */
export async function reportWrite(ctx: Ctx, earlier: Repair, news: string): Promise<void> {
  const { decided_by } = earlier;
  if (!decided_by?.chat_id || !ctx.host.has("send")) return notify(ctx, earlier, news);
  await send(ctx, decided_by, news);
  await tellRequester(ctx, earlier);
}
