import { inlineText } from "@hermes/plugin-sdk";
import type { ChangedFile } from "../2-draft/check-draft.ts";
import type { Case } from "../repair/repair.ts";
import type { Ctx } from "../settings.ts";
import { casesOf } from "./kept-cases.ts";
import { type Allowance, runCase, verdictText } from "./run-case.ts";

const LONGEST_SHOWN_ANSWER = 300;

/** Runs cases one by one, and gives `tell` each result and then the count. */
export async function checkCases(
  ctx: Ctx,
  cases: readonly Case[],
  seconds: Allowance,
  tell: (text: string) => void,
  signal?: AbortSignal,
): Promise<{ allPassed: boolean }> {
  let [passed, failed] = [0, 0];
  for (const kept of cases) {
    if (signal?.aborted) break;
    const outcome = await runCase(ctx, kept, seconds);
    const lines = [`Case ${kept.id} of ${inlineText(kept.skill)} ${verdictText(outcome)}.`];
    if (outcome.grade?.passed) passed++;
    else if (outcome.grade) {
      failed++;
      const answer = inlineText(outcome.answer ?? "", LONGEST_SHOWN_ANSWER);
      lines.push(`Check: ${inlineText(kept.check)}`, `Answer: ${answer || "none"}`);
    }
    tell(lines.join("\n"));
  }
  const unchecked = cases.length - passed - failed;
  tell(`${passed} passed, ${failed} failed${unchecked > 0 ? `, ${unchecked} not checked` : ""}.`);
  return { allPassed: passed === cases.length };
}

/**
 * What a draft does to the skill's kept cases, if it is no good. It names them by id alone, since
 * they may be other people's.
 */
export async function draftWarning(
  ctx: Ctx,
  skill: string,
  changed: readonly ChangedFile[],
  seconds: Allowance,
): Promise<string | undefined> {
  const drafted = changed.map((file) => ({ ...file, content: file.after }));
  const lines = [];
  for (const kept of await casesOf(ctx, skill)) {
    const isTouched = changed.some(({ file_path }) => !file_path || kept.files.includes(file_path));
    if (!isTouched) continue;
    const after = await runCase(ctx, kept, seconds, drafted);
    if (after.grade?.passed) continue;
    if (!after.grade) lines.push(`Case ${kept.id} ${verdictText(after)}.`);
    else if ((await runCase(ctx, kept, seconds)).grade?.passed === false)
      lines.push(`Case ${kept.id} ${verdictText(after)}, with this change and without it.`);
    else lines.push(`⚠️ This change breaks case ${kept.id}: it ${verdictText(after)}.`);
  }
  return lines.join("\n") || undefined;
}
