import { skillLabel } from "../chat/messages.ts";
import { filesOf, type Repair } from "../repair/repair.ts";
import { readSnapshot, setAside, sha256 } from "../repair/snapshots.ts";
import type { Ctx } from "../settings.ts";
import { applyEdits, missingEdits, revertEdits } from "./edits.ts";
import { findFile, viewSkill } from "./skill-files.ts";
import { abandon, type Rewrite, recordWrite, writeSkill } from "./write-skill.ts";

/** Writes an approved repair, unless one of its files has changed since its diff. Returns the news. */
export async function applyRepair(ctx: Ctx, repair: Repair): Promise<string> {
  const skill = await viewSkill(ctx, repair.skill);
  const rewrites: Rewrite[] = [];
  for (const { file_path, edits, before, after } of filesOf(repair)) {
    const file = file_path ? await findFile(ctx, repair.skill, file_path) : skill;
    const isUnchanged = file && sha256(file.content) === before;
    const target = isUnchanged ? applyEdits(file.content, edits) : undefined;
    if (!file || target === undefined || sha256(target) !== after) {
      await abandon(ctx, repair, "the skill changed after the diff was made");
      return `${skillLabel(repair)} has changed since that diff was made, so I did not apply it. For a fresh diff: /feedback retry ${repair.id}`;
    }
    rewrites.push({ file, target });
  }
  return writeSkill(ctx, repair, "apply", skill, rewrites);
}

/** Takes back one applied repair, and keeps every other change unless `force` is set. */
export async function undoRepair(ctx: Ctx, repair: Repair, force: boolean): Promise<string> {
  const skill = await viewSkill(ctx, repair.skill);
  const conflict = `I cannot take repair ${repair.id} out of ${skillLabel(repair)} alone, because that text has changed since.`;
  const rewrites: Rewrite[] = [];
  const overwritten: string[] = [];
  let whyNone = "The skill was already as it had been.";
  for (const { file_path, edits, before, after } of filesOf(repair)) {
    const file = file_path ? await findFile(ctx, repair.skill, file_path) : skill;
    const backup = await readSnapshot(ctx, before);
    if (file?.content === backup && file) continue;
    if (!file) {
      whyNone = "Its file has been removed since.";
      continue;
    }
    const { content } = file;
    const isUntouched = backup !== undefined && sha256(content) === after;
    const reverted = isUntouched ? backup : revertEdits(content, edits, backup);
    const isGone = missingEdits(content, edits, backup).length === edits.length;
    if (reverted !== undefined && reverted !== content) rewrites.push({ file, target: reverted });
    else if (!force && isGone && applyEdits(content, edits) !== undefined)
      whyNone = "A later edit had already removed it.";
    else if (backup === undefined)
      return `${conflict} Its backup is missing or damaged too, so edit the skill by hand. Other repairs can still be undone by id.`;
    else if (!force)
      return `${conflict} Nothing was changed. To restore the whole skill as it was before the repair, dropping later edits: /feedback undo ${repair.id} force`;
    else {
      rewrites.push({ file, target: backup });
      overwritten.push(content);
    }
  }
  if (rewrites.length === 0) return `${await recordWrite(ctx, repair, "undo", skill)} ${whyNone}`;
  const kept = [];
  for (const content of overwritten) kept.push(await setAside(ctx, repair, content));
  const news = await writeSkill(ctx, repair, "undo", skill, rewrites);
  if (kept.length === 0) return news;
  return `${news} The version with the later edits is kept in ${kept.join(" and ")}.`;
}
