import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorMessage } from "@hermes/plugin-sdk";
import { expireQuestions } from "../1-complaint/expiry.ts";
import { reportWrite } from "../3-approval/outcome.ts";
import { offerCheck, readCases } from "../6-cases/kept-cases.ts";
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
async function changedSkills(ctx: Ctx): Promise<Map<string, string>> {
  const repaired = (await readRepairs(ctx))
    .filter((each) => each.write || isWatched(each))
    .map(({ skill = "", path = "", linked = [] }) => ({
      skill,
      path,
      files: linked.map((each) => each.file_path),
    }));
  const paths = new Map<string, string[]>();
  for (const { skill, path, files } of [...repaired, ...(await readCases(ctx))]) {
    const own = [path, ...files.map((file) => join(dirname(path), file))];
    paths.set(skill, [...new Set([...(paths.get(skill) ?? []), ...own])]);
  }
  const seen = [...paths].map(([skill, own]) => [skill, own.map(fingerprint).join()] as const);
  return new Map(seen.filter(([skill, print]) => memoryOf(ctx).checked.get(skill) !== print));
}

/** Expires questions, settles pending writes and looks for rewrites. Hold the work lock. */
export async function catchUp(ctx: Ctx): Promise<void> {
  // One unreadable skill must not hold up the others, or the command that follows.
  const logged = (error: unknown): void => ctx.log.warn(errorMessage(error));
  await expireQuestions(ctx);
  if (!ctx.host.has("skills")) return;
  const changed = await changedSkills(ctx);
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
      await checkFix(ctx, repair, skill).catch(logged);
    if (!repairs.some((each) => each.skill === name && isStaged(each))) await offerCheck(ctx, name);
  }
}

/** `catchUp`, at the cost of one look at each repaired file when there is nothing to do. */
export async function catchUpIfNeeded(ctx: Ctx): Promise<void> {
  const repairs = await readRepairs(ctx);
  const due = (each: Repair): boolean =>
    isStaged(each) ||
    (each.write !== undefined && !each.write.warned) ||
    (isAsking(each) && each.question.expires_at <= ctx.now());
  if (repairs.some(due) || (await changedSkills(ctx)).size > 0)
    await exclusively(ctx, () => catchUp(ctx));
}
