import { inlineText, type Skill } from "@hermes/plugin-sdk";
import { missingEdits } from "../4-write/edits.ts";
import { clearJournal, correctFile, recordWrite, sameText } from "../4-write/write-skill.ts";
import { skillLabel } from "../chat/messages.ts";
import { isProposed, isStaged, type Repair, type Write } from "../repair/repair.ts";
import {
  readSkillText,
  readSnapshot,
  setAside,
  sha256,
  snapshotPath,
} from "../repair/snapshots.ts";
import { changeRepair, moveRepair, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

/** Whether the skill shows the write's effect amid other changes. */
async function showsEffect(ctx: Ctx, repair: Repair, write: Write, skill: Skill): Promise<boolean> {
  const before = await readSnapshot(ctx, repair.before);
  const missing = missingEdits(skill.content, repair.edits, before).length;
  return missing === (write.kind === "apply" ? 0 : repair.edits.length);
}

/** Keeps a copy of an edit made while a write is staged, since that write may overwrite it. */
async function keepNewerEdit(ctx: Ctx, repair: Repair, content: string): Promise<string> {
  const kept = await setAside(ctx, repair, content);
  await changeRepair(ctx, repair.id, ({ write }) => {
    if (write) write.overtaken = sha256(content);
  });
  return kept;
}

/**
 * Keeps such edits just before the host runs `/skills approve`. The host's whole gateway may be
 * waiting, so this asks nothing of the host and does without the work lock.
 */
export async function keepBeforeApproval(ctx: Ctx): Promise<void> {
  for (const repair of (await readRepairs(ctx)).filter(isStaged)) {
    const { path = "", write } = repair;
    const content = readSkillText(path);
    if (content === undefined || sha256(content) === write?.before) continue;
    const target = await readSnapshot(ctx, write?.after);
    if (!sameText(content, target ?? "")) await keepNewerEdit(ctx, repair, content);
  }
}

/** Finds out what became of a write that was staged or cut short. Returns any news. */
export async function settleWrite(
  ctx: Ctx,
  repair: Repair,
  write: Write,
): Promise<string | undefined> {
  const { id } = repair;
  const label = skillLabel(repair);
  // In this order: the host writes the skill first, and deletes its record afterwards.
  const pending = write.pending_id !== undefined && (await ctx.skills.isPending(write.pending_id));
  const skill = await ctx.skills.view(repair.skill ?? "");
  const target = await readSnapshot(ctx, write.after);
  const changed = skill !== undefined && sha256(skill.content) !== write.before;
  if (changed && target !== undefined && sameText(skill.content, target)) {
    if (skill.content !== target) await correctFile(skill, target);
    const news = await recordWrite(ctx, repair, write.kind, { ...skill, content: target });
    if (!write.overtaken) return news;
    const kept = inlineText(snapshotPath(ctx, write.overtaken), 1000);
    return `${news}\n\nThe write replaced a change that was made while it was staged. That version is kept in ${kept}.`;
  }
  if (changed && !pending && (await showsEffect(ctx, repair, write, skill))) {
    // The rest may be someone's own edit or a loose match by the host, so it is not rolled back.
    const kept =
      target &&
      ` The version with this change alone is kept in ${await setAside(ctx, repair, target)}.`;
    return `${await recordWrite(ctx, repair, write.kind, skill)}\n\nThe skill has changed in other ways too, by another edit or by the host.${kept ?? ""}`;
  }

  const warned = (): Promise<Repair> =>
    changeRepair(ctx, id, (each) => {
      if (each.write) each.write.warned = true;
    });
  if (pending) {
    if (!changed) return undefined;
    const kept = await keepNewerEdit(ctx, repair, skill.content);
    if (write.warned) return undefined;
    await warned();
    return `${label} has changed while a write for repair ${id} is staged, and approving that write may overwrite the change. The changed version is kept in ${kept}. To be safe: ${inlineText(`/skills reject ${write.pending_id}`)}`;
  }
  const backup = inlineText(snapshotPath(ctx, write.before), 1000);
  const standing = changed
    ? `${label} has changed in some other way; its earlier version is in ${backup}.`
    : `${label} is unchanged.`;
  if (isStaged(repair)) {
    if (isProposed(repair)) await moveRepair(ctx, id, { state: "rejected", write: undefined });
    else await clearJournal(ctx, repair);
    if (repair.state === "rejected") return undefined;
    return `The staged write for repair ${id} was discarded. ${standing}`;
  }
  // The entry stays, because the host may yet carry out what it was asked before the cut.
  if (write.warned) return undefined;
  await warned();
  const again = `/feedback ${write.kind === "apply" ? "approve" : "undo"} ${id}`;
  return `The write for repair ${id} was cut short. ${standing} To try again: ${again}`;
}
