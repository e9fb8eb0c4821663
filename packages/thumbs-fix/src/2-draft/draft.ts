import { inlineText, type Skill } from "@hermes/plugin-sdk";
import { changeText } from "../3-approval/change-text.ts";
import { PREFER_HINT } from "../3-approval/preferences.ts";
import { askRequester, MOST_DIFF_MESSAGES, offerPreference } from "../3-approval/show-diff.ts";
import { viewLinked, viewSkill } from "../4-write/skill-files.ts";
import { draftWarning } from "../6-cases/checks.ts";
import { allowance } from "../6-cases/run-case.ts";
import { quoted, reasonOf, say, skillLabel, type Voice } from "../chat/messages.ts";
import { memoryOf } from "../repair/in-memory.ts";
import { type InState, linkedPaths } from "../repair/repair.ts";
import { pruneSnapshots, saveDraft } from "../repair/snapshots.ts";
import { exclusively, moveRepair, readRepair } from "../repair/store.ts";
import type { Next } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { DISCARDS } from "./check-draft.ts";
import { type Draft, draftRepair } from "./drafter.ts";

/** Hermes writes no skill that is longer. */
const LONGEST_SKILL = 100_000;

// Hermes stops waiting for a command's reply, and a diff in a lost reply would count as shown.
const TERMINAL_SECONDS = 25;
const CHAT_COMMAND_SECONDS = 110;

/** How long all of a command's model calls may take. */
export function commandSeconds({ origin }: Ctx, voice: Voice): number {
  if (voice === "send") return Number.POSITIVE_INFINITY;
  return origin.chat_id ? CHAT_COMMAND_SECONDS : TERMINAL_SECONDS;
}

/** The linked files that the turn opened, as far as they fit beside the skill. */
async function openedFiles(
  ctx: Ctx,
  repair: Drafting,
  skill: Skill,
): ReturnType<typeof viewLinked> {
  let room = LONGEST_SKILL - skill.content.length;
  return (await viewLinked(ctx, repair.skill, linkedPaths(repair))).filter(({ content }) => {
    if (content.length > room) return false;
    room -= content.length;
    return true;
  });
}

type Drafting = InState<"drafting">;
type Attempt = { skill: Skill; drafted: Draft; warning?: string | undefined } | { error: string };

async function attempt(
  ctx: Ctx,
  voice: Voice,
  repair: Drafting,
  discarded: string | undefined,
): Promise<Attempt> {
  let skill: Skill | undefined;
  try {
    skill = await viewSkill(ctx, repair.skill);
    if (skill.content.length > LONGEST_SKILL)
      return { error: "the skill is over 100,000 characters; move some of it into linked files" };
    if (skill.content.includes("\r") && !skill.content.includes("\n"))
      return { error: "the skill's lines end in bare carriage returns; save it with LF or CRLF" };
    const refusal = await ctx.skills.refusal?.(repair.skill);
    if (refusal)
      return {
        error: `the host would refuse any change: ${inlineText(refusal, 1000)}. Correct that first`,
      };
    const linked = await openedFiles(ctx, repair, skill);
    const { share_exchange, check_drafts, model_seconds } = ctx.settings;
    const exchange = share_exchange ? memoryOf(ctx).exchangeOfRepair.get(repair.id) : undefined;
    const complaint = { complaint: repair.feedback, skill, linked, exchange, discarded };
    const total = commandSeconds(ctx, voice);
    const seconds = allowance(ctx, total);
    const drafted = await draftRepair(ctx, complaint, Math.min(model_seconds, total), total);
    if (drafted.kind !== "edits" || !check_drafts) return { skill, drafted };
    return {
      skill,
      drafted,
      warning: await draftWarning(ctx, repair.skill, drafted.files, seconds),
    };
  } catch (error) {
    return {
      error: `${skill ? "the model failed" : "the skill is unreadable"}: ${reasonOf(error)}`,
    };
  }
}

async function conclude(
  ctx: Ctx,
  voice: Voice,
  repair: Drafting,
  made: Attempt,
): Promise<string[]> {
  const { id, feedback } = repair;
  const end = async (next: Next, text: string): Promise<string[]> => {
    await moveRepair(ctx, id, next);
    return say(ctx, voice, repair.origin, text);
  };
  const again = `Nothing was changed. To draft again: /feedback retry ${id}`;
  const discard = (reason: keyof typeof DISCARDS): Promise<string[]> =>
    end(
      { state: "failed", error: DISCARDS[reason] },
      `I discarded the model's draft for repair ${id} (${reason}): ${DISCARDS[reason]}. ${again}, best followed by what the skill says and what it should say. ${PREFER_HINT}`,
    );
  if ("error" in made)
    return end(
      { state: "drafting", skill: repair.skill, feedback, error: made.error },
      `Repair ${id} has no draft, as ${made.error}. ${again}`,
    );
  const { skill, drafted, warning } = made;
  if (drafted.kind === "discarded") return discard(drafted.reason);
  if (drafted.kind === "not-at-fault") {
    if (drafted.preference) return offerPreference(ctx, voice, repair, drafted.preference);
    return end(
      { state: "not-at-fault" },
      `The model finds that ${skillLabel(repair)} is not at fault, so nothing was changed. If you disagree: /feedback retry ${id} followed by what it should do. ${PREFER_HINT}`,
    );
  }
  const diff = await changeText(skill.name, drafted.files);
  if (quoted(diff.diff, "chat", "diff").length > MOST_DIFF_MESSAGES) return discard("too-long");
  await pruneSnapshots(ctx);
  const proposal = {
    skill: repair.skill,
    edits: drafted.edits,
    path: skill.path,
    warning,
    ...(await saveDraft(ctx, skill.content, drafted.files)),
  };
  return askRequester(ctx, voice, repair, proposal, diff);
}

/**
 * Asks the model for the edit of a repair in `drafting`, and shows the result unless the
 * repair has moved on meanwhile. `discarded` is what was wrong with the last draft.
 */
export async function draft(
  ctx: Ctx,
  voice: Voice,
  repair: Drafting,
  discarded?: string,
): Promise<string[]> {
  if (voice === "send")
    await say(ctx, voice, repair.origin, `Drafting a change to ${skillLabel(repair)}…`);
  const made = await attempt(ctx, voice, repair, discarded);
  return exclusively(ctx, async () => {
    const current = await readRepair(ctx, repair.id);
    if (current.round === repair.round) return conclude(ctx, voice, repair, made);
    return voice === "send" ? [] : [`Repair ${repair.id} moved on while it was being drafted.`];
  });
}
