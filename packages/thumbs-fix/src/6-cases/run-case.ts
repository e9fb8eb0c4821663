import { cutText } from "@hermes/plugin-sdk";
import type { SkillFile } from "../2-draft/check-draft.ts";
import { sections } from "../2-draft/prompts.ts";
import { plainText } from "../4-write/edits.ts";
import { viewLinked, viewSkill } from "../4-write/skill-files.ts";
import { reasonOf } from "../chat/messages.ts";
import { LONGEST_EXCHANGE } from "../repair/in-memory.ts";
import type { Case } from "../repair/repair.ts";
import type { Ctx } from "../settings.ts";
import { type Grade, grade } from "./grade.ts";

const ANSWER_TOKENS = 1500;

export const TRIAL_INSTRUCTIONS = [
  "You are an assistant. Answer the user's request as the skill describes.",
  "Each section of the input lies between two equal lines of tildes.",
  "You have no tools. Where the skill needs one, say in a few words what you would do.",
].join("\n");

/** Without a `grade`, `error` says why there is none. */
export interface Outcome {
  answer?: string;
  grade?: Grade;
  error?: string;
}

/** The seconds that the next model call may take. It throws once there are none. */
export type Allowance = () => number;

/** Gives each call `model_seconds`, and all of them together `total`. */
export function allowance(ctx: Ctx, total: number): Allowance {
  const end = ctx.now() + total;
  return () => {
    const left = Math.floor(end - ctx.now());
    if (left < 1) throw new Error("a command here may take no longer");
    return Math.min(ctx.settings.model_seconds, left);
  };
}

/** SKILL.md and those linked files, as they are now. */
export async function filesNow(
  ctx: Ctx,
  { skill, files }: Pick<Case, "skill" | "files">,
): Promise<SkillFile[]> {
  const { content } = await viewSkill(ctx, skill);
  return [{ content }, ...(await viewLinked(ctx, skill, files))];
}

/** The files, with other versions of some of them. */
export function withVersions(files: SkillFile[], versions: readonly SkillFile[]): SkillFile[] {
  return files.map((file) => versions.find((each) => each.file_path === file.file_path) ?? file);
}

export function trialInput(files: readonly SkillFile[], request: string): string {
  const named = files.map(({ file_path, content }) => [
    file_path ? `File ${JSON.stringify(file_path)}` : "Skill",
    plainText(content),
  ]);
  return sections({ ...Object.fromEntries(named), Request: request });
}

/** Has the model answer a request with these files and no tools. */
export async function answerWith(
  ctx: Ctx,
  files: readonly SkillFile[],
  request: string,
  seconds: Allowance,
): Promise<Outcome> {
  try {
    const answer = await ctx.model.text({
      instructions: TRIAL_INSTRUCTIONS,
      input: trialInput(files, request),
      maxTokens: ANSWER_TOKENS,
      temperature: 0,
      timeoutSeconds: seconds(),
      purpose: "try a skill repair",
    });
    return { answer: cutText(answer.trim(), LONGEST_EXCHANGE, "…") };
  } catch (error) {
    return { error: reasonOf(error) };
  }
}

export async function graded(
  ctx: Ctx,
  outcome: Outcome,
  check: string,
  seconds: Allowance,
): Promise<Outcome> {
  const { answer } = outcome;
  if (answer === undefined) return outcome;
  try {
    return { answer, grade: await grade(ctx.model, { check, answer }, seconds()) };
  } catch (error) {
    return { answer, error: reasonOf(error) };
  }
}

/** Runs a case on the skill as it is, or as it would be with `versions` of some files. */
export async function runCase(
  ctx: Ctx,
  kept: Case,
  seconds: Allowance,
  versions: readonly SkillFile[] = [],
): Promise<Outcome> {
  try {
    const files = withVersions(await filesNow(ctx, kept), versions);
    const outcome = await answerWith(ctx, files, kept.request, seconds);
    return await graded(ctx, outcome, kept.check, seconds);
  } catch (error) {
    return { error: reasonOf(error) };
  }
}

export function verdictText({ grade: given, error }: Outcome): string {
  if (!given) return `could not be checked: ${error}`;
  const basis = given.by === "model" ? "in the model's opinion" : "by its pattern";
  return `${given.passed ? "passes" : "fails"}, ${basis}`;
}
