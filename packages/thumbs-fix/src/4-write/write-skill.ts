import { realpath, stat } from "node:fs/promises";
import {
  errorMessage,
  inlineText,
  isPluginError,
  PluginError,
  type Skill,
  type SkillWrite,
} from "@hermes/plugin-sdk";
import { writeFileAtomically } from "@hermes/plugin-sdk/storage";
import { reasonOf, skillLabel } from "../chat/messages.ts";
import { isApplied, type Repair, type Write } from "../repair/repair.ts";
import { readSnapshot, saveSnapshot, setAside } from "../repair/snapshots.ts";
import {
  changeRepair,
  editable,
  moveRepair,
  nextAppliedOrder,
  readRepairs,
} from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { asPatch, missingEdits, plainText } from "./edits.ts";

const ABOUT_THE_HEADER = /front ?matter|header|yaml|description/i;

export async function viewSkill(ctx: Ctx, name: string | undefined): Promise<Skill> {
  const skill = name === undefined ? undefined : await ctx.skills.view(name);
  if (!skill) throw new PluginError("refused", `there is no skill ${name} any more`);
  return skill;
}

/** Equal but for line endings and a BOM, which hosts change unasked. */
export function sameText(one: string, other: string): boolean {
  const bare = (text: string): string => plainText(text).replace(/\r+\n?/g, "\n");
  return bare(one.replaceAll("\r\r\n", "\n")) === bare(other.replaceAll("\r\r\n", "\n"));
}

/** Writes a skill's file directly, not through the host, to correct what the host just wrote. */
export async function correctFile({ path }: Skill, content: string): Promise<void> {
  const file = await realpath(path);
  await writeFileAtomically(file, content, { mode: (await stat(file)).mode & 0o777 });
}

export async function holdsFix(ctx: Ctx, repair: Repair, content: string): Promise<boolean> {
  return missingEdits(content, repair.edits, await readSnapshot(ctx, repair.before)).length === 0;
}

/** Records that a write has taken effect, leaving the skill as `content`. Returns the news. */
export async function recordWrite(
  ctx: Ctx,
  repair: Repair,
  kind: Write["kind"],
  { name, content, path }: Skill,
): Promise<string> {
  // What one repair does to another's fix is no loss to warn of.
  const others = new Map<number, boolean>();
  for (const other of await readRepairs(ctx)) {
    if (other.skill === repair.skill && other.state === "applied" && other.fix !== "lost")
      others.set(other.id, await holdsFix(ctx, other, content));
  }
  await moveRepair(ctx, repair.id, (each, book) => {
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
    ? `Applied repair ${repair.id} to ${skillLabel(repair)}. To take it back: /feedback undo ${repair.id}`
    : `Undid repair ${repair.id} in ${skillLabel(repair)}.`;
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

export function stagedText(repair: Repair, { kind, pending_id = "" }: Write): string {
  const what = kind === "apply" ? "Repair" : "The undo of repair";
  const command = inlineText(`/skills approve ${pending_id}`);
  return `${what} ${repair.id} is staged: ${skillLabel(repair)} stays as it is until you send ${command}. I will tell you how it ends.`;
}

async function refused(ctx: Ctx, repair: Repair, skill: Skill, error: unknown): Promise<string> {
  // Hermes puts a skill back when its scan objects, but without the BOM and CRLF that it had.
  const { content } = await viewSkill(ctx, skill.name);
  if (content !== skill.content && sameText(content, skill.content))
    await correctFile(skill, skill.content);
  await abandon(ctx, repair, "the host refused the write");
  const label = skillLabel(repair);
  if (!ABOUT_THE_HEADER.test(errorMessage(error)))
    return `${label} was not changed, because the host refused: ${reasonOf(error)}`;
  const next = repair.state === "applied" ? "undo" : "retry";
  return `${label} was not changed, because the host refuses its header, the lines between --- at the top of ${inlineText(skill.path, 1000)}: ${reasonOf(error)}. Correct the header, then send /feedback ${next} ${repair.id}`;
}

/**
 * Changes a skill to `target` through the host, and returns the news. Both versions and a journal
 * entry are on disk first, so whatever cuts this short, `settleWrite` can tell what happened.
 */
export async function writeSkill(
  ctx: Ctx,
  repair: Repair,
  kind: Write["kind"],
  skill: Skill,
  target: string,
): Promise<string> {
  const before = await saveSnapshot(ctx, skill.content);
  const write: Write = { kind, before, after: await saveSnapshot(ctx, target) };
  const journal = (entry: Write): Promise<Repair> =>
    changeRepair(ctx, repair.id, (each) => {
      each.write = entry;
      each.path = skill.path;
    });
  await journal(write);

  // A patch is better where it is exact: if it is staged, edits made meanwhile survive it.
  const patch = asPatch(skill.content, target);
  let outcome: SkillWrite;
  try {
    outcome = await (patch
      ? ctx.skills.patch(skill.name, patch)
      : ctx.skills.replace(skill.name, target));
  } catch (error) {
    if (isPluginError(error, "refused")) return refused(ctx, repair, skill, error);
    await journal({ ...write, warned: true });
    const again = `/feedback ${kind === "apply" ? "approve" : "undo"} ${repair.id}`;
    return `The host did not confirm the write to ${skillLabel(repair)}: ${reasonOf(error)}. I will tell you if it went through. To try again: ${again}`;
  }
  if (outcome.status === "staged") {
    const staged = { ...write, pending_id: outcome.pending_id };
    await journal(staged);
    return stagedText(repair, staged);
  }

  const { content } = await viewSkill(ctx, skill.name);
  const done = { ...skill, content: target };
  if (content === target) return recordWrite(ctx, repair, kind, done);
  if (sameText(content, target)) {
    await correctFile(skill, target);
    return recordWrite(ctx, repair, kind, done);
  }
  const kept = await setAside(ctx, repair, content);
  await correctFile(skill, kind === "undo" ? target : skill.content);
  if (kind === "undo")
    return `${await recordWrite(ctx, repair, kind, done)} What the host wrote differed from that, so I corrected it. Its version is kept in ${kept}.`;
  await abandon(ctx, repair, "the host wrote something else");
  return `What the host wrote to ${skillLabel(repair)} differed from the diff that you approved, so I rolled it back. Its version is kept in ${kept}. To draft again: /feedback retry ${repair.id}`;
}
