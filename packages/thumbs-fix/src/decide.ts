import { inlineText } from "@hermes/plugin-sdk";
import { viewSkill } from "./draft.ts";
import { applyEdits, missingEdits, revertEdits } from "./edits.ts";
import { isStaged, moveTo, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { skillLabel, withdrawMessages } from "./speak.ts";
import { changeRepair, readSnapshot, sha256 } from "./store.ts";
import { abandon, commit, keep, stagedText, writeSkill } from "./write.ts";

/** Applies a repair whose whole diff the caller has seen approved. Returns the news. */
export async function approve(ctx: Ctx, repair: Repair): Promise<string> {
  if (repair.write && isStaged(repair)) return stagedText(repair, repair.write);
  const skill = await viewSkill(ctx, repair.skill);
  const unchanged = sha256(skill.content) === repair.before;
  const target = unchanged ? applyEdits(skill.content, repair.edits) : undefined;
  if (target !== undefined && sha256(target) === repair.after)
    return writeSkill(ctx, repair, "apply", skill, target);
  await abandon(ctx, repair, "the skill changed after the diff was made");
  return `${skillLabel(repair)} has changed since that diff was made, so I did not apply it. For a fresh diff: /feedback retry ${repair.id}`;
}

export async function reject(ctx: Ctx, repair: Repair): Promise<string> {
  await withdrawMessages(ctx, repair);
  // The journal stays: a staged write can still be approved in the host, and must then be undoable.
  await changeRepair(ctx, repair.id, (each) => moveTo(each, "rejected"));
  const text = `Rejected repair ${repair.id}. Nothing was changed.`;
  if (!isStaged(repair)) return text;
  return `${text} Its write is still staged: discard that too, with ${inlineText(`/skills reject ${repair.write?.pending_id}`)}.`;
}

/** Takes back one applied repair, and keeps every other change unless `force` is set. */
export async function undo(ctx: Ctx, repair: Repair, force: boolean): Promise<string> {
  if (repair.write && isStaged(repair)) return stagedText(repair, repair.write);
  const { id, edits } = repair;
  const label = skillLabel(repair);
  const skill = await viewSkill(ctx, repair.skill);
  const backup = await readSnapshot(ctx, repair.before);
  if (skill.content === backup)
    return `${await commit(ctx, repair, "undo", skill)} The skill was already as it had been.`;
  if (backup !== undefined && sha256(skill.content) === repair.after)
    return writeSkill(ctx, repair, "undo", skill, backup);

  const reverted = revertEdits(skill.content, edits, backup);
  if (reverted !== undefined && reverted !== skill.content)
    return writeSkill(ctx, repair, "undo", skill, reverted);
  const gone = missingEdits(skill.content, edits, backup).length === edits.length;
  if (!force && gone && applyEdits(skill.content, edits) !== undefined)
    return `${await commit(ctx, repair, "undo", skill)} A later edit had already removed it.`;

  const conflict = `I cannot take repair ${id} out of ${label} alone, because that text has changed since.`;
  if (backup === undefined)
    return `${conflict} Its backup is missing or damaged too, so edit the skill by hand. Other repairs can still be undone by id.`;
  if (!force)
    return `${conflict} Nothing was changed. To restore the whole skill as it was before the repair, dropping later edits: /feedback undo ${id} force`;
  const kept = await keep(ctx, repair, skill.content);
  return `${await writeSkill(ctx, repair, "undo", skill, backup)} The version with the later edits is kept in ${kept}.`;
}
