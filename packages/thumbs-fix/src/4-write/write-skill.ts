import {
  errorMessage,
  inlineText,
  isPluginError,
  PluginError,
  type Skill,
  type SkillWrite,
} from "@hermes/plugin-sdk";
import {
  keepHint,
  newVersions,
  noteVersions,
  readCases,
  removeCase,
} from "../6-cases/kept-cases.ts";
import { reasonOf, skillLabel } from "../chat/messages.ts";
import { type FileWrite, isApplied, partsOf, type Repair, type Write } from "../repair/repair.ts";
import { saveSnapshot, setAside } from "../repair/snapshots.ts";
import {
  changeRepair,
  editable,
  moveRepair,
  nextAppliedOrder,
  readRepairs,
} from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { asPatch } from "./edits.ts";
import { correctFile, holdsFix, type OpenFile, sameText, viewSkill } from "./skill-files.ts";

const ABOUT_THE_HEADER = /front ?matter|header|yaml|description/i;

/** A file, and what it is to become. */
export interface Rewrite {
  file: OpenFile;
  target: string;
}

/** Records that a write has taken effect in all its files. Returns the news. */
export async function recordWrite(
  ctx: Ctx,
  repair: Repair,
  kind: Write["kind"],
  { name, path }: Skill,
): Promise<string> {
  // What one repair does to another's fix is no loss to warn of.
  const others = new Map<number, boolean>();
  for (const other of await readRepairs(ctx)) {
    if (other.skill === repair.skill && other.state === "applied" && other.fix !== "lost")
      others.set(other.id, await holdsFix(ctx, other));
  }
  const versions = await newVersions(ctx, name);
  const losesCase = kind === "undo" && (await readCases(ctx)).some(({ id }) => id === repair.id);
  const { decided_by } = await moveRepair(ctx, repair.id, (each, book) => {
    noteVersions(book, versions);
    if (losesCase) removeCase(book, repair.id);
    for (const other of book.repairs.filter(isApplied).filter(({ id }) => others.has(id))) {
      const fix = others.get(other.id) ? "present" : "replaced";
      if (other.fix !== fix) editable(book, other).fix = fix;
    }
    const done = { skill: each.skill ?? name, path, write: undefined, reread: true };
    if (kind === "undo" && isApplied(each)) {
      const { applied_at, applied_order } = each;
      return { ...done, state: "undone", applied_at, applied_order };
    }
    const applied_order = nextAppliedOrder(book);
    return { ...done, state: "applied", fix: "present", applied_at: ctx.now(), applied_order };
  });
  return kind === "apply"
    ? `Applied repair ${repair.id} to ${skillLabel(repair)}. To take it back: /feedback undo ${repair.id}${decided_by ? "" : keepHint(ctx, repair)}`
    : `Undid repair ${repair.id} in ${skillLabel(repair)}${losesCase ? ", and deleted its case" : ""}.`;
}

/** Closes the journal of a write that came to nothing. A repair whose undo failed stays applied. */
export async function abandon(ctx: Ctx, repair: Repair, error: string): Promise<void> {
  if (isApplied(repair)) await clearJournal(ctx, repair);
  else await moveRepair(ctx, repair.id, { state: "failed", error, write: undefined });
}

export async function clearJournal(ctx: Ctx, { id }: Repair): Promise<void> {
  await changeRepair(ctx, id, (each) => {
    each.write = undefined;
  });
}

/** The host's commands that approve or reject the staged parts of a write. */
export function stagedCommands(verb: "approve" | "reject", parts: readonly FileWrite[]): string {
  return parts
    .filter(({ pending_id }) => pending_id !== undefined)
    .map(({ pending_id }) => inlineText(`/skills ${verb} ${pending_id}`))
    .join(" and ");
}

export function stagedText(repair: Repair, write: Write): string {
  const what = write.kind === "apply" ? "Repair" : "The undo of repair";
  const all = write.others ? " If you reject one, I put the other files back." : "";
  return `${what} ${repair.id} is staged: ${skillLabel(repair)} stays as it is until you send ${stagedCommands("approve", partsOf(write))}.${all} I will tell you how it ends.`;
}

async function refused(ctx: Ctx, repair: Repair, skill: Skill, error: unknown): Promise<string> {
  await abandon(ctx, repair, "the host refused the write");
  const label = skillLabel(repair);
  const reason = errorMessage(error);
  if (!ABOUT_THE_HEADER.test(reason) || reason.includes(skill.path))
    return `${label} was not changed, because the host refused: ${reasonOf(error)}`;
  const next = repair.state === "applied" ? "undo" : "retry";
  return `${label} was not changed, because the host refuses its header, the lines between --- at the top of ${inlineText(skill.path, 1000)}: ${reasonOf(error)}. Correct the header, then send /feedback ${next} ${repair.id}`;
}

async function askHost({ skills }: Ctx, { file, target }: Rewrite): Promise<SkillWrite> {
  const { name, file_path, content } = file;
  if (file_path) {
    if (skills.replaceFile) return skills.replaceFile(name, file_path, target);
    throw new PluginError("refused", "it cannot write a skill's linked files");
  }
  // A patch is better where it is exact: if it is staged, edits made meanwhile survive it.
  const patch = asPatch(content, target);
  return patch ? skills.patch(name, patch) : skills.replace(name, target);
}

/**
 * Changes all of these files through the host, or none, and returns the news. Both versions and a
 * journal entry are on disk first, so whatever cuts this short, `settleWrite` can put it right.
 */
export async function writeSkill(
  ctx: Ctx,
  repair: Repair,
  kind: Write["kind"],
  skill: Skill,
  rewrites: readonly Rewrite[],
): Promise<string> {
  const parts = new Map<Rewrite, FileWrite>();
  for (const each of rewrites) {
    const before = await saveSnapshot(ctx, each.file.content);
    const after = await saveSnapshot(ctx, each.target);
    parts.set(each, { file_path: each.file.file_path, before, after });
  }
  const journal = (warned?: true): Promise<Repair> =>
    changeRepair(ctx, repair.id, (each) => {
      const [first, ...others] = structuredClone([...parts.values()]);
      each.write = first && { ...first, kind, warned, ...(others.length > 0 && { others }) };
      each.path = skill.path;
    });
  await journal();

  const written: OpenFile[] = [];
  const rollBack = async (): Promise<void> => {
    for (const file of written) await correctFile(file, file.content);
  };
  let staged: Write | undefined;
  let corrections = "";
  for (const [rewrite, part] of parts) {
    const { file, target } = rewrite;
    const readBack = async (): Promise<string> =>
      (await viewSkill(ctx, file.name, file.file_path)).content;
    let outcome: SkillWrite;
    try {
      outcome = await askHost(ctx, rewrite);
    } catch (error) {
      await rollBack();
      if (isPluginError(error, "refused")) {
        // Hermes puts a file back when its scan objects, but without the BOM and CRLF that it had.
        const content = await readBack();
        if (content !== file.content && sameText(content, file.content))
          await correctFile(file, file.content);
        if (!staged) return refused(ctx, repair, skill, error);
        return `The host refused one file of repair ${repair.id}: ${reasonOf(error)}. Discard the rest with ${stagedCommands("reject", partsOf(staged))}.`;
      }
      await journal(true);
      const again = `/feedback ${kind === "apply" ? "approve" : "undo"} ${repair.id}`;
      return `The host did not confirm the write to ${skillLabel(repair)}: ${reasonOf(error)}. I will tell you if it went through. To try again: ${again}`;
    }
    if (outcome.status === "staged") {
      part.pending_id = outcome.pending_id;
      staged = (await journal()).write;
      continue;
    }
    written.push(file);
    const content = await readBack();
    if (content === target) continue;
    if (!sameText(content, target)) {
      const kept = await setAside(ctx, repair, content);
      if (kind === "apply") {
        await rollBack();
        await abandon(ctx, repair, "the host wrote something else");
        return `What the host wrote to ${skillLabel(repair)} differed from the diff that you approved, so I rolled it back. Its version is kept in ${kept}. To draft again: /feedback retry ${repair.id}`;
      }
      corrections += ` What the host wrote differed from that, so I corrected it. Its version is kept in ${kept}.`;
    }
    await correctFile(file, target);
  }
  if (staged) return stagedText(repair, staged);
  return (await recordWrite(ctx, repair, kind, skill)) + corrections;
}
