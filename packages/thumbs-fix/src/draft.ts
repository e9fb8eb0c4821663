import {
  errorMessage,
  inlineText,
  isPluginError,
  PluginError,
  type Skill,
} from "@hermes/plugin-sdk";
import { type Checked, checkDraft, DISCARDS, draftSchema } from "./check-draft.ts";
import { memoryOf } from "./memory.ts";
import { MOST_DIFF_MESSAGES, present, unifiedDiff } from "./present.ts";
import { draftRequest } from "./prompts.ts";
import { moveTo, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { quoted, say, skillLabel, type Voice } from "./speak.ts";
import { changeRepair, exclusively, pruneSnapshots, readRepair, saveSnapshot } from "./store.ts";

/** Hermes writes no skill that is longer. */
const LONGEST_SKILL = 100_000;

// Hermes stops waiting for a command's reply, and a diff in a lost reply would count as shown.
const TERMINAL_SECONDS = 25;
const CHAT_COMMAND_SECONDS = 110;

export function modelSeconds({ settings, origin }: Ctx, voice: Voice): number {
  if (voice === "send") return settings.model_seconds;
  return Math.min(settings.model_seconds, origin.chat_id ? CHAT_COMMAND_SECONDS : TERMINAL_SECONDS);
}

type Attempt = { skill: Skill; checked: Checked } | { error: string };

export async function viewSkill(ctx: Ctx, name: string | undefined): Promise<Skill> {
  const skill = name === undefined ? undefined : await ctx.skills.view(name);
  if (!skill) throw new PluginError("refused", `there is no skill ${name} any more`);
  return skill;
}

/** A failure's message, fit to stand in a chat. */
export function reasonOf(error: unknown): string {
  return inlineText(errorMessage(error), 400) || "no reason was given";
}

async function attempt(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  discarded: string | undefined,
): Promise<Attempt> {
  let skill: Skill | undefined;
  try {
    skill = await viewSkill(ctx, repair.skill);
    if (skill.content.length > LONGEST_SKILL)
      return { error: "the skill is over 100,000 characters; move some of it into linked files" };
    if (skill.content.includes("\r") && !skill.content.includes("\n"))
      return { error: "the skill's lines end in bare carriage returns; save it with LF or CRLF" };
    const exchange = ctx.settings.share_exchange && memoryOf(ctx).exchangeOfRepair.get(repair.id);
    const reply = await ctx.model.json({
      ...draftRequest(skill.content, repair.feedback ?? "", { ...exchange, discarded }),
      schema: draftSchema,
      timeoutSeconds: modelSeconds(ctx, voice),
    });
    return { skill, checked: checkDraft(reply, skill) };
  } catch (error) {
    if (skill && isPluginError(error, "invalid_reply"))
      return { skill, checked: { discard: "unusable" } };
    return {
      error: `${skill ? "the model failed" : "the skill is unreadable"}: ${reasonOf(error)}`,
    };
  }
}

async function conclude(ctx: Ctx, voice: Voice, repair: Repair, made: Attempt): Promise<string[]> {
  const { id } = repair;
  const end = async (state: Repair["state"], text: string, error?: string): Promise<string[]> => {
    await changeRepair(ctx, id, (each) => {
      moveTo(each, state);
      each.error = error;
    });
    return say(ctx, voice, repair.origin, text);
  };
  const again = `Nothing was changed. To draft again: /feedback retry ${id}`;
  const discard = (reason: keyof typeof DISCARDS): Promise<string[]> =>
    end(
      "failed",
      `I discarded the model's draft for repair ${id} (${reason}): ${DISCARDS[reason]}. ${again}`,
      DISCARDS[reason],
    );
  if ("error" in made)
    return end("drafting", `Repair ${id} has no draft, as ${made.error}. ${again}`, made.error);
  const { skill, checked } = made;
  if ("discard" in checked) return discard(checked.discard);
  if (checked.edits.length === 0) {
    return end(
      "not-at-fault",
      `The model finds that ${skillLabel(repair)} is not at fault, so nothing was changed. If you disagree: /feedback retry ${id} followed by what it should do.`,
    );
  }
  const diff = await unifiedDiff(skill.name, skill.content, checked.after);
  if (quoted(diff, "chat", "diff").length > MOST_DIFF_MESSAGES) return discard("too-long");
  await pruneSnapshots(ctx);
  const change = {
    edits: checked.edits,
    path: skill.path,
    before: await saveSnapshot(ctx, skill.content),
    after: await saveSnapshot(ctx, checked.after),
  };
  return present(ctx, voice, repair, diff, { change });
}

/**
 * Asks the model once for the edit of a repair in `drafting`, and shows the result unless the
 * repair has moved on meanwhile. `discarded` is what was wrong with the last draft.
 */
export async function draft(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  discarded?: string,
): Promise<string[]> {
  if (voice === "send")
    await say(ctx, voice, repair.origin, `Drafting a change to ${skillLabel(repair)}…`);
  const made = await attempt(ctx, voice, repair, discarded);
  return exclusively(ctx, async () => {
    const current = await readRepair(ctx, repair.id);
    if (current.round === repair.round) return conclude(ctx, voice, current, made);
    return voice === "send" ? [] : [`Repair ${repair.id} moved on while it was being drafted.`];
  });
}
