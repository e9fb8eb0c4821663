import { watchExpiry } from "../1-complaint/expiry.ts";
import { askOrDraft } from "../1-complaint/question.ts";
import { showOpenDiff } from "../3-approval/show-diff.ts";
import { notify } from "../chat/messages.ts";
import { errorOf, isAsking, isOpen, isProposed, isUnsent } from "../repair/repair.ts";
import { changeRepair, exclusively, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { catchUp } from "./catch-up.ts";

/** Picks up what the last process left half done. */
export function resumeWork(ctx: Ctx): Promise<void> {
  return exclusively(ctx, async () => {
    const left = (await readRepairs(ctx)).filter((each) => isOpen(each) && each.reachable);
    await catchUp(ctx);
    for (const repair of await readRepairs(ctx)) {
      const { id, state, round } = repair;
      if (errorOf(repair) || !left.some((each) => each.id === id && each.round === round)) continue;
      if (isAsking(repair) && repair.question.message_ids) watchExpiry(ctx, repair);
      else if (isAsking(repair)) await askOrDraft(ctx, "send", repair);
      else if (state === "drafting") {
        await changeRepair(ctx, id, (each) => {
          if (each.state === "drafting") each.error = "a restart interrupted it";
        });
        const text = `A restart interrupted the draft of repair ${id}. Your answer is kept. To draft again: /feedback retry ${id}`;
        await notify(ctx, repair, text);
      } else if (isProposed(repair) && isUnsent(repair) && !repair.write) {
        await showOpenDiff(ctx, "send", repair);
      }
    }
  });
}
