import { realpath, stat } from "node:fs/promises";
import {
  errorMessage,
  inlineText,
  isPluginError,
  type Skill,
  type SkillWrite,
  writeFileAtomically,
} from "@hermes/plugin-sdk";
import { reasonOf, viewSkill } from "./draft.ts";
import { asPatch, missingEdits, plainText } from "./edits.ts";
import { editable, moveTo, type Repair, type Write } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { skillLabel } from "./speak.ts";
import { changeRepair, readRepairs, readSnapshot, saveSnapshot, snapshotPath } from "./store.ts";

const MOST_KEPT = 5;
const ABOUT_THE_HEADER = /front ?matter|header|yaml|description/i;

/** Equal but for line endings and a BOM, which hosts change unasked. */
export function sameText(one: string, other: string): boolean {
  const bare = (text: string): string => plainText(text).replace(/\r+\n?/g, "\n");
  return bare(one.replaceAll("\r\r\n", "\n")) === bare(other.replaceAll("\r\r\n", "\n"));
}

/** Sets a skill's bytes past the host. It only ever corrects what the host itself just wrote. */
export async function correctFile({ path }: Skill, content: string): Promise<void> {
  const file = await realpath(path);
  await writeFileAtomically(file, content, { mode: (await stat(file)).mode & 0o777 });
}

/** Sets a version of the skill aside for as long as the repair is kept, and returns its path. */
export async function keep(ctx: Ctx, { id }: Repair, content: string): Promise<string> {
  const digest = await saveSnapshot(ctx, content);
  await changeRepair(ctx, id, (each) => {
    each.kept = [...new Set([...(each.kept ?? []), digest])].slice(-MOST_KEPT);
  });
  return inlineText(snapshotPath(ctx, digest), 1000);
}

export async function holdsFix(ctx: Ctx, repair: Repair, content: string): Promise<boolean> {
  return missingEdits(content, repair.edits, await readSnapshot(ctx, repair.before)).length === 0;
}

/** Records that a write has taken effect, leaving the skill as `content`. Returns the news. */
export async function commit(
  ctx: Ctx,
  repair: Repair,
  kind: Write["kind"],
  { content, path }: Pick<Skill, "content" | "path">,
): Promise<string> {
  // What one repair does to another's fix is no loss to warn of.
  const others = new Map<number, boolean>();
  for (const other of await readRepairs(ctx)) {
    if (other.skill === repair.skill && other.state === "applied" && other.fix !== "lost")
      others.set(other.id, await holdsFix(ctx, other, content));
  }
  await changeRepair(ctx, repair.id, (each, book) => {
    for (const other of book.repairs.filter(({ id }) => others.has(id))) {
      const fix = others.get(other.id) ? "present" : "replaced";
      if (other.fix !== fix) editable(book, other).fix = fix;
    }
    moveTo(each, kind === "apply" ? "applied" : "undone");
    Object.assign(each, { path, write: undefined, reread: true, fix: undefined });
    if (kind === "undo") return;
    each.fix = "present";
    each.applied_at = ctx.now();
    each.applied_order = Math.max(...book.repairs.map((other) => other.applied_order ?? 0)) + 1;
  });
  return kind === "apply"
    ? `Applied repair ${repair.id} to ${skillLabel(repair)}. To take it back: /feedback undo ${repair.id}`
    : `Undid repair ${repair.id} in ${skillLabel(repair)}.`;
}

/** Closes the journal of a write that came to nothing. */
export async function abandon(ctx: Ctx, { id }: Repair, error: string): Promise<void> {
  await changeRepair(ctx, id, (each) => {
    if (each.write?.kind !== "undo") {
      moveTo(each, "failed");
      each.error = error;
    }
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
 * entry are on disk first, so whatever cuts this short, `followWrites` can tell what happened.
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
  const done = { content: target, path: skill.path };
  if (content === target) return commit(ctx, repair, kind, done);
  if (sameText(content, target)) {
    await correctFile(skill, target);
    return commit(ctx, repair, kind, done);
  }
  const kept = await keep(ctx, repair, content);
  await correctFile(skill, kind === "undo" ? target : skill.content);
  if (kind === "undo")
    return `${await commit(ctx, repair, kind, done)} What the host wrote differed from that, so I corrected it. Its version is kept in ${kept}.`;
  await abandon(ctx, repair, "the host wrote something else");
  return `What the host wrote to ${skillLabel(repair)} differed from the diff that you approved, so I rolled it back. Its version is kept in ${kept}. To draft again: /feedback retry ${repair.id}`;
}
