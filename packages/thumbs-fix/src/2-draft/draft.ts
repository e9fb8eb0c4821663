import type { Skill } from "@hermes/plugin-sdk";
import { askRequester, MOST_DIFF_MESSAGES, unifiedDiff } from "../3-approval/show-diff.ts";
import { viewSkill } from "../4-write/write-skill.ts";
import { quoted, reasonOf, say, skillLabel, type Voice } from "../chat/messages.ts";
import { memoryOf } from "../repair/in-memory.ts";
import type { InState } from "../repair/repair.ts";
import { pruneSnapshots, saveSnapshot } from "../repair/snapshots.ts";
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

export function modelSeconds({ settings, origin }: Ctx, voice: Voice): number {
  if (voice === "send") return settings.model_seconds;
  return Math.min(settings.model_seconds, origin.chat_id ? CHAT_COMMAND_SECONDS : TERMINAL_SECONDS);
}

type Drafting = InState<"drafting">;
type Attempt = { skill: Skill; drafted: Draft } | { error: string };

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
    const { share_exchange } = ctx.settings;
    const exchange = share_exchange ? memoryOf(ctx).exchangeOfRepair.get(repair.id) : undefined;
    const complaint = { complaint: repair.feedback, skill, exchange, discarded };
    return { skill, drafted: await draftRepair(ctx, complaint, modelSeconds(ctx, voice)) };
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
      `I discarded the model's draft for repair ${id} (${reason}): ${DISCARDS[reason]}. ${again}`,
    );
  if ("error" in made)
    return end(
      { state: "drafting", skill: repair.skill, feedback, error: made.error },
      `Repair ${id} has no draft, as ${made.error}. ${again}`,
    );
  const { skill, drafted } = made;
  if (drafted.kind === "discarded") return discard(drafted.reason);
  if (drafted.kind === "not-at-fault") {
    return end(
      { state: "not-at-fault" },
      `The model finds that ${skillLabel(repair)} is not at fault, so nothing was changed. If you disagree: /feedback retry ${id} followed by what it should do.`,
    );
  }
  const after = drafted.files[0]?.after ?? skill.content;
  const diff = await unifiedDiff(skill.name, skill.content, after);
  if (quoted(diff, "chat", "diff").length > MOST_DIFF_MESSAGES) return discard("too-long");
  await pruneSnapshots(ctx);
  const proposal = {
    skill: repair.skill,
    edits: drafted.edits,
    path: skill.path,
    before: await saveSnapshot(ctx, skill.content),
    after: await saveSnapshot(ctx, after),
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
