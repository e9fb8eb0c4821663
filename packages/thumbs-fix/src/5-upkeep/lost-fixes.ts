import type { Skill } from "@hermes/plugin-sdk";
import type { ChangedFile } from "../2-draft/check-draft.ts";
import { changeText } from "../3-approval/change-text.ts";
import { askRequester } from "../3-approval/show-diff.ts";
import { applyEdits, missingEdits } from "../4-write/edits.ts";
import { holdsFix, standingOf } from "../4-write/skill-files.ts";
import { notify, skillLabel } from "../chat/messages.ts";
import { type Edit, type InState, isApplied, isStaged, type Repair } from "../repair/repair.ts";
import { saveDraft } from "../repair/snapshots.ts";
import { addRepair, changeRepair } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

type Applied = InState<"applied">;

/** Says that a fix is gone, and offers it again as a new repair. */
async function offerAgain(ctx: Ctx, lost: Applied, skill: Skill): Promise<void> {
  const edits: Edit[] = [];
  const files: ChangedFile[] = [];
  let fits = true;
  for (const { file_path, content, backup, edits: made } of await standingOf(ctx, lost)) {
    const missing = missingEdits(content, made, backup);
    const after = applyEdits(content, missing);
    const place = file_path ? { file_path } : {};
    edits.push(...missing.map((edit) => ({ ...edit, ...place })));
    if (after === undefined) fits = false;
    else if (missing.length > 0) files.push({ ...place, content, after });
  }
  const proposal = fits && {
    skill: lost.skill ?? skill.name,
    path: lost.path,
    edits,
    ...(await saveDraft(ctx, skill.content, files)),
  };
  const news = `A later edit of ${skillLabel(lost)} removed the fix that you approved in repair ${lost.id}.`;
  let offer: Repair = lost;
  await changeRepair(ctx, lost.id, (each, book) => {
    if (isApplied(each)) each.fix = "lost";
    const { origin, reachable, feedback, path, opened } = lost;
    const shared = {
      origin,
      reachable,
      feedback,
      path,
      opened,
      skill: lost.skill,
      created_at: ctx.now(),
    };
    offer = addRepair(
      book,
      proposal
        ? { ...shared, ...proposal, state: "awaiting-approval" }
        : { ...shared, state: "failed", error: "the text around the fix was rewritten" },
    );
  });
  if (!proposal) {
    const text = `${news} The text around it was rewritten too. For a fresh diff from your model: /feedback retry ${offer.id}`;
    return notify(ctx, offer, text);
  }
  if (!offer.reachable)
    return notify(ctx, offer, `${news} To see it again: /feedback show ${offer.id}`);
  const diff = await changeText(skill.name, files);
  await askRequester(
    ctx,
    "send",
    offer,
    proposal,
    diff,
    `${news} Repair ${offer.id} puts it back.`,
  );
}

/** Looks whether the skill still holds an applied fix, since Hermes rewrites its own skills. */
export async function checkFix(ctx: Ctx, repair: Applied, skill: Skill): Promise<void> {
  const holds = await holdsFix(ctx, repair);
  if (repair.fix === "present") return holds ? undefined : offerAgain(ctx, repair, skill);
  // An imported repair is seen here for the first time: what it lost before is no news.
  await changeRepair(ctx, repair.id, (each) => {
    if (isApplied(each)) each.fix = holds ? "present" : "replaced";
    each.path = skill.path;
  });
}

export function isWatched(repair: Repair): repair is Applied {
  return (
    !repair.preference &&
    isApplied(repair) &&
    (repair.fix ?? "present") === "present" &&
    !isStaged(repair)
  );
}
