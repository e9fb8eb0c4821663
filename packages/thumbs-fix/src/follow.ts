import { statSync } from "node:fs";
import { errorMessage, inlineText, type Skill } from "@hermes/plugin-sdk";
import { applyEdits, missingEdits } from "./edits.ts";
import { memoryOf } from "./memory.ts";
import { present, unifiedDiff } from "./present.ts";
import { expireQuestions } from "./question.ts";
import { addRepair, isStaged, moveTo, type Repair, type Write } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { notify, skillLabel } from "./speak.ts";
import {
  changeRepair,
  exclusively,
  readRepairs,
  readSkillText,
  readSnapshot,
  saveSnapshot,
  sha256,
  snapshotPath,
} from "./store.ts";
import { commit, correctFile, holdsFix, keep, sameText } from "./write.ts";

/** Whether the skill shows the write's effect amid other changes. */
async function showsEffect(ctx: Ctx, repair: Repair, write: Write, skill: Skill): Promise<boolean> {
  const before = await readSnapshot(ctx, repair.before);
  const missing = missingEdits(skill.content, repair.edits, before).length;
  return missing === (write.kind === "apply" ? 0 : repair.edits.length);
}

/** Sets aside a change made while a write is staged, which may replace the whole file. */
async function keepOvertaking(ctx: Ctx, repair: Repair, content: string): Promise<string> {
  const kept = await keep(ctx, repair, content);
  await changeRepair(ctx, repair.id, ({ write }) => {
    if (write) write.overtaken = sha256(content);
  });
  return kept;
}

/**
 * For just before the host runs a `/skills` command. The host's whole gateway may be waiting, so
 * this asks nothing of the host and does without the work lock.
 */
export async function keepBeforeApproval(ctx: Ctx): Promise<void> {
  for (const repair of (await readRepairs(ctx)).filter(isStaged)) {
    const { path = "", write } = repair;
    const content = readSkillText(path);
    if (content === undefined || sha256(content) === write?.before) continue;
    const target = await readSnapshot(ctx, write?.after);
    if (!sameText(content, target ?? "")) await keepOvertaking(ctx, repair, content);
  }
}

/** Finds out what became of a write that was staged or cut short. Returns any news. */
async function followWrite(ctx: Ctx, repair: Repair, write: Write): Promise<string | undefined> {
  const { id } = repair;
  const label = skillLabel(repair);
  // In this order: the host writes the skill first, and deletes its record afterwards.
  const pending = write.pending_id !== undefined && (await ctx.skills.isPending(write.pending_id));
  const skill = await ctx.skills.view(repair.skill ?? "");
  const target = await readSnapshot(ctx, write.after);
  const changed = skill !== undefined && sha256(skill.content) !== write.before;
  if (changed && target !== undefined && sameText(skill.content, target)) {
    if (skill.content !== target) await correctFile(skill, target);
    const news = await commit(ctx, repair, write.kind, { path: skill.path, content: target });
    if (!write.overtaken) return news;
    const kept = inlineText(snapshotPath(ctx, write.overtaken), 1000);
    return `${news}\n\nThe write replaced a change that was made while it was staged. That version is kept in ${kept}.`;
  }
  if (changed && !pending && (await showsEffect(ctx, repair, write, skill))) {
    // The rest may be someone's own edit or a loose match by the host, so it is not rolled back.
    const kept =
      target &&
      ` The version with this change alone is kept in ${await keep(ctx, repair, target)}.`;
    return `${await commit(ctx, repair, write.kind, skill)}\n\nThe skill has changed in other ways too, by another edit or by the host.${kept ?? ""}`;
  }

  const warned = (): Promise<Repair> =>
    changeRepair(ctx, id, (each) => {
      if (each.write) each.write.warned = true;
    });
  if (pending) {
    if (!changed) return undefined;
    const kept = await keepOvertaking(ctx, repair, skill.content);
    if (write.warned) return undefined;
    await warned();
    return `${label} has changed while a write for repair ${id} is staged, and approving that write may overwrite the change. The changed version is kept in ${kept}. To be safe: ${inlineText(`/skills reject ${write.pending_id}`)}`;
  }
  const backup = inlineText(snapshotPath(ctx, write.before), 1000);
  const standing = changed
    ? `${label} has changed in some other way; its earlier version is in ${backup}.`
    : `${label} is unchanged.`;
  if (isStaged(repair)) {
    await changeRepair(ctx, id, (each) => {
      if (each.state === "awaiting-approval") moveTo(each, "rejected");
      each.write = undefined;
    });
    if (repair.state === "rejected") return undefined;
    return `The staged write for repair ${id} was discarded. ${standing}`;
  }
  // The entry stays, because the host may yet carry out what it was asked before the cut.
  if (write.warned) return undefined;
  await warned();
  const again = `/feedback ${write.kind === "apply" ? "approve" : "undo"} ${id}`;
  return `The write for repair ${id} was cut short. ${standing} To try again: ${again}`;
}

/** Says that a fix is gone, and offers it again as a new repair. */
async function offerAgain(ctx: Ctx, lost: Repair, skill: Skill): Promise<void> {
  const edits = missingEdits(skill.content, lost.edits, await readSnapshot(ctx, lost.before));
  const target = applyEdits(skill.content, edits);
  const draft = target !== undefined && {
    edits,
    before: await saveSnapshot(ctx, skill.content),
    after: await saveSnapshot(ctx, target),
  };
  const news = `A later edit of ${skillLabel(lost)} removed the fix that you approved in repair ${lost.id}.`;
  let offer = lost;
  await changeRepair(ctx, lost.id, (each, book) => {
    each.fix = "lost";
    const { origin, reachable, feedback, path } = lost;
    const shared = { origin, reachable, feedback, path, skill: lost.skill, created_at: ctx.now() };
    offer = addRepair(
      book,
      draft
        ? { ...shared, ...draft, state: "awaiting-approval" }
        : { ...shared, state: "failed", error: "the text around the fix was rewritten" },
    );
  });
  if (target === undefined) {
    const text = `${news} The text around it was rewritten too. For a fresh diff from your model: /feedback retry ${offer.id}`;
    return notify(ctx, offer, text);
  }
  if (!offer.reachable)
    return notify(ctx, offer, `${news} To see it again: /feedback show ${offer.id}`);
  const diff = await unifiedDiff(skill.name, skill.content, target);
  await present(ctx, "send", offer, diff, { intro: `${news} Repair ${offer.id} puts it back.` });
}

async function checkFix(ctx: Ctx, repair: Repair, skill: Skill): Promise<void> {
  const holds = await holdsFix(ctx, repair, skill.content);
  if (repair.fix === "present") return holds ? undefined : offerAgain(ctx, repair, skill);
  // An imported repair is seen here for the first time: what it lost before is no news.
  await changeRepair(ctx, repair.id, (each) => {
    each.fix = holds ? "present" : "replaced";
    each.path = skill.path;
  });
}

function isWatched({ state, fix, write }: Repair): boolean {
  return state === "applied" && (fix ?? "present") === "present" && write?.pending_id === undefined;
}

function fingerprint(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
  } catch {
    return "missing";
  }
}

/** The repaired skills whose files have changed since they were last checked, with how they look. */
function changedSkills(ctx: Ctx, repairs: readonly Repair[]): Map<string, string> {
  const { checked } = memoryOf(ctx);
  const paths = new Map(
    repairs
      .filter((each) => each.write || isWatched(each))
      .map(({ skill = "", path = "" }) => [skill, path]),
  );
  const seen = [...paths].map(([skill, path]) => [skill, fingerprint(path)] as const);
  return new Map(seen.filter(([skill, print]) => checked.get(skill) !== print));
}

/** Brings the record up to date with the clock and the skills. The caller holds the work lock. */
export async function catchUp(ctx: Ctx): Promise<void> {
  // One unreadable skill must not hold up the others, or the command that follows.
  const logged = (error: unknown): void => ctx.log.warn(errorMessage(error));
  await expireQuestions(ctx);
  if (!ctx.host.has("skills")) return;
  const changed = changedSkills(ctx, await readRepairs(ctx));
  for (const repair of await readRepairs(ctx)) {
    const news = repair.write && (await followWrite(ctx, repair, repair.write).catch(logged));
    if (news) await notify(ctx, repair, news);
  }
  const repairs = await readRepairs(ctx);
  for (const [name, print] of changed) {
    memoryOf(ctx).checked.set(name, print);
    const skill = await ctx.skills.view(name).catch(logged);
    // An editor may leave a file empty for a moment while it saves.
    if (!skill || skill.content.trim() === "") continue;
    for (const repair of repairs.filter((each) => each.skill === name && isWatched(each)))
      await checkFix(ctx, repair, skill);
  }
}

/** `catchUp`, at the cost of one look at each repaired file when there is nothing to do. */
export async function catchUpIfNeeded(ctx: Ctx): Promise<void> {
  const repairs = await readRepairs(ctx);
  const due = ({ write, question }: Repair): boolean =>
    (write !== undefined && (write.pending_id !== undefined || !write.warned)) ||
    (question !== undefined && question.expires_at <= ctx.now());
  if (repairs.some(due) || changedSkills(ctx, repairs).size > 0)
    await exclusively(ctx, () => catchUp(ctx));
}
