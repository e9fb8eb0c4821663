import { dirname, join } from "node:path";
import { inlineText } from "@hermes/plugin-sdk";
import { applyEdits, missingEdits, revertEdits } from "../4-write/edits.ts";
import {
  correctFile,
  findFile,
  type OpenFile,
  sameText,
  viewSkill,
} from "../4-write/skill-files.ts";
import { clearJournal, recordWrite, stagedCommands } from "../4-write/write-skill.ts";
import { skillLabel } from "../chat/messages.ts";
import {
  type FileWrite,
  filesOf,
  isProposed,
  isStaged,
  partsOf,
  type Repair,
  type Write,
} from "../repair/repair.ts";
import {
  readSkillText,
  readSnapshot,
  setAside,
  sha256,
  snapshotPath,
} from "../repair/snapshots.ts";
import { changeRepair, moveRepair, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

/** What has become of one file of a write. */
interface Part extends FileWrite {
  file: OpenFile | undefined;
  isPending: boolean;
  /** `amid` means that the file shows the write's effect amid other changes. */
  status: "unchanged" | "written" | "amid" | "other";
  target: string | undefined;
  /** If it shows the effect: the file without it. */
  without?: string | undefined;
}

async function examine(ctx: Ctx, repair: Repair, write: Write, part: FileWrite): Promise<Part> {
  // In this order: the host writes the file first, and deletes its record afterwards.
  const isPending = part.pending_id !== undefined && (await ctx.skills.isPending(part.pending_id));
  const file = await findFile(ctx, repair.skill, part.file_path);
  const target = await readSnapshot(ctx, part.after);
  const seen = { ...part, file, isPending, target };
  if (!file || sha256(file.content) === part.before) return { ...seen, status: "unchanged" };
  const { content } = file;
  if (target !== undefined && sameText(content, target))
    return { ...seen, status: "written", without: await readSnapshot(ctx, part.before) };
  const { edits = [], before } =
    filesOf(repair).find((each) => each.file_path === part.file_path) ?? {};
  const backup = await readSnapshot(ctx, before);
  const isApply = write.kind === "apply";
  if (isPending || missingEdits(content, edits, backup).length !== (isApply ? 0 : edits.length))
    return { ...seen, status: "other" };
  const without = isApply ? revertEdits(content, edits, backup) : applyEdits(content, edits);
  // Long after a write was given up, the same change is someone's own edit.
  return {
    ...seen,
    status: "amid",
    without: write.warned && !part.pending_id ? undefined : without,
  };
}

/** Keeps a copy of an edit made while a write is staged, since that write may overwrite it. */
async function keepNewerEdit(
  ctx: Ctx,
  repair: Repair,
  { file_path }: FileWrite,
  content: string,
): Promise<string> {
  const kept = await setAside(ctx, repair, content);
  await changeRepair(ctx, repair.id, ({ write }) => {
    for (const part of partsOf(write))
      if (part.file_path === file_path) part.overtaken = sha256(content);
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
    for (const part of partsOf(write)) {
      const content = readSkillText(part.file_path ? join(dirname(path), part.file_path) : path);
      if (content === undefined || sha256(content) === part.before) continue;
      const target = await readSnapshot(ctx, part.after);
      if (!sameText(content, target ?? "")) await keepNewerEdit(ctx, repair, part, content);
    }
  }
}

async function finish(ctx: Ctx, repair: Repair, write: Write, parts: Part[]): Promise<string> {
  const remarks = [];
  for (const { file, status, target, overtaken } of parts) {
    if (status === "amid") {
      // The rest may be someone's own edit or a loose match by the host, so it is not rolled back.
      const kept =
        target &&
        ` The version with this change alone is kept in ${await setAside(ctx, repair, target)}.`;
      remarks.push(
        `The skill has changed in other ways too, by another edit or by the host.${kept ?? ""}`,
      );
      continue;
    }
    if (file && target !== undefined && file.content !== target) await correctFile(file, target);
    const kept = overtaken && inlineText(snapshotPath(ctx, overtaken), 1000);
    if (kept)
      remarks.push(
        `The write replaced a change that was made while it was staged. That version is kept in ${kept}.`,
      );
  }
  const news = await recordWrite(ctx, repair, write.kind, await viewSkill(ctx, repair.skill));
  return [news, ...remarks].join("\n\n");
}

/** Takes a write back out of the files that it reached. Returns how the skill then stands. */
async function rollBack(ctx: Ctx, repair: Repair, parts: Part[]): Promise<string> {
  const label = skillLabel(repair);
  const remarks = [];
  for (const { file, status, without, before, overtaken } of parts) {
    const earlier =
      (await readSnapshot(ctx, status === "written" ? overtaken : undefined)) ?? without;
    const backup = inlineText(snapshotPath(ctx, before), 1000);
    if (file && earlier !== undefined) {
      await correctFile(file, earlier);
      remarks.push(`It had reached only some files of ${label}, which I put back.`);
    } else if (status !== "unchanged")
      remarks.push(`${label} has changed in some other way; its earlier version is in ${backup}.`);
  }
  return [...new Set(remarks)].join(" ") || `${label} is unchanged.`;
}

/** Finds out what became of a write that was staged or cut short. Returns any news. */
export async function settleWrite(
  ctx: Ctx,
  repair: Repair,
  write: Write,
): Promise<string | undefined> {
  const { id } = repair;
  const parts = [];
  for (const part of partsOf(write)) parts.push(await examine(ctx, repair, write, part));
  if (parts.every(({ status }) => status === "written" || status === "amid"))
    return finish(ctx, repair, write, parts);

  const warned = (): Promise<Repair> =>
    changeRepair(ctx, id, (each) => {
      if (each.write) each.write.warned = true;
    });
  const waiting = parts.filter(({ isPending }) => isPending);
  const canFinish = parts.every(
    ({ isPending, status }) => isPending || status === "written" || status === "amid",
  );
  if (waiting.length > 0) {
    // The host stages each file apart. Once one is discarded, none may stay.
    if (!canFinish) await rollBack(ctx, repair, parts);
    const kept = [];
    for (const part of waiting)
      if (part.file && part.status === "other")
        kept.push(await keepNewerEdit(ctx, repair, part, part.file.content));
    if (write.warned || (canFinish && kept.length === 0)) return undefined;
    await warned();
    const reject = stagedCommands("reject", waiting);
    if (!canFinish)
      return `Part of the write for repair ${id} was discarded, so none of it will stay. Discard the rest with ${reject}.`;
    return `${skillLabel(repair)} has changed while a write for repair ${id} is staged, and approving that write may overwrite the change. The changed version is kept in ${kept.join(" and ")}. To be safe: ${reject}`;
  }
  const standing = await rollBack(ctx, repair, parts);
  if (isStaged(repair)) {
    if (isProposed(repair)) await moveRepair(ctx, id, { state: "rejected", write: undefined });
    else await clearJournal(ctx, repair);
    if (repair.state === "rejected") return undefined;
    return `The staged write for repair ${id} was discarded. ${standing}`;
  }
  // The entry stays, because the host may yet carry out what it was asked before the cut.
  if (write.warned && parts.every(({ without }) => without === undefined)) return undefined;
  await warned();
  const again = `/feedback ${write.kind === "apply" ? "approve" : "undo"} ${id}`;
  return `The write for repair ${id} was cut short. ${standing} To try again: ${again}`;
}
