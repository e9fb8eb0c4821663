import { statSync } from "node:fs";
import { errorMessage } from "@hermes/plugin-sdk";
import { expireQuestions } from "../1-complaint/expiry.ts";
import { reportWrite } from "../3-approval/outcome.ts";
import { memoryOf } from "../repair/in-memory.ts";
import { isAsking, isStaged, type Repair } from "../repair/repair.ts";
import { exclusively, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { checkFix, isWatched } from "./lost-fixes.ts";
import { settleWrite } from "./pending-writes.ts";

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

/** Expires questions, settles pending writes and looks for lost fixes. Hold the work lock. */
export async function catchUp(ctx: Ctx): Promise<void> {
  // One unreadable skill must not hold up the others, or the command that follows.
  const logged = (error: unknown): void => ctx.log.warn(errorMessage(error));
  await expireQuestions(ctx);
  if (!ctx.host.has("skills")) return;
  const changed = changedSkills(ctx, await readRepairs(ctx));
  for (const repair of await readRepairs(ctx)) {
    const news = repair.write && (await settleWrite(ctx, repair, repair.write).catch(logged));
    if (news) await reportWrite(ctx, repair, news);
  }
  const repairs = await readRepairs(ctx);
  for (const [name, print] of changed) {
    memoryOf(ctx).checked.set(name, print);
    const skill = await ctx.skills.view(name).catch(logged);
    // An editor may leave a file empty for a moment while it saves.
    if (!skill || skill.content.trim() === "") continue;
    for (const repair of repairs.filter(isWatched).filter((each) => each.skill === name))
      await checkFix(ctx, repair, skill);
  }
}

/** `catchUp`, at the cost of one look at each repaired file when there is nothing to do. */
export async function catchUpIfNeeded(ctx: Ctx): Promise<void> {
  const repairs = await readRepairs(ctx);
  const due = (each: Repair): boolean =>
    isStaged(each) ||
    (each.write !== undefined && !each.write.warned) ||
    (isAsking(each) && each.question.expires_at <= ctx.now());
  if (repairs.some(due) || changedSkills(ctx, repairs).size > 0)
    await exclusively(ctx, () => catchUp(ctx));
}
