import { skillLabel } from "../chat/messages.ts";
import type { Repair } from "../repair/repair.ts";
import { readSnapshot, setAside, sha256 } from "../repair/snapshots.ts";
import type { Ctx } from "../settings.ts";
import { applyEdits, missingEdits, revertEdits } from "./edits.ts";
import { abandon, recordWrite, viewSkill, writeSkill } from "./write-skill.ts";

/** Writes an approved repair, unless the skill has changed since its diff. Returns the news. */
export async function applyRepair(ctx: Ctx, repair: Repair): Promise<string> {
  const skill = await viewSkill(ctx, repair.skill);
  const unchanged = sha256(skill.content) === repair.before;
  const target = unchanged ? applyEdits(skill.content, repair.edits) : undefined;
  if (target !== undefined && sha256(target) === repair.after)
    return writeSkill(ctx, repair, "apply", skill, target);
  await abandon(ctx, repair, "the skill changed after the diff was made");
  return `${skillLabel(repair)} has changed since that diff was made, so I did not apply it. For a fresh diff: /feedback retry ${repair.id}`;
}

/** Takes back one applied repair, and keeps every other change unless `force` is set. */
export async function undoRepair(ctx: Ctx, repair: Repair, force: boolean): Promise<string> {
  const { id, edits } = repair;
  const label = skillLabel(repair);
  const skill = await viewSkill(ctx, repair.skill);
  const backup = await readSnapshot(ctx, repair.before);
  if (skill.content === backup)
    return `${await recordWrite(ctx, repair, "undo", skill)} The skill was already as it had been.`;
  if (backup !== undefined && sha256(skill.content) === repair.after)
    return writeSkill(ctx, repair, "undo", skill, backup);

  const reverted = revertEdits(skill.content, edits, backup);
  if (reverted !== undefined && reverted !== skill.content)
    return writeSkill(ctx, repair, "undo", skill, reverted);
  const gone = missingEdits(skill.content, edits, backup).length === edits.length;
  if (!force && gone && applyEdits(skill.content, edits) !== undefined)
    return `${await recordWrite(ctx, repair, "undo", skill)} A later edit had already removed it.`;

  const conflict = `I cannot take repair ${id} out of ${label} alone, because that text has changed since.`;
  if (backup === undefined)
    return `${conflict} Its backup is missing or damaged too, so edit the skill by hand. Other repairs can still be undone by id.`;
  if (!force)
    return `${conflict} Nothing was changed. To restore the whole skill as it was before the repair, dropping later edits: /feedback undo ${id} force`;
  const kept = await setAside(ctx, repair, skill.content);
  return `${await writeSkill(ctx, repair, "undo", skill, backup)} The version with the later edits is kept in ${kept}.`;
}
