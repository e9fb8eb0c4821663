import { cutText, inlineText } from "@hermes/plugin-sdk";
import { draft } from "../2-draft/draft.ts";
import { asPreference } from "../2-draft/preference.ts";
import { PREFER_HINT, PREFERENCE_LIMIT } from "../3-approval/preferences.ts";
import { offerPreference } from "../3-approval/show-diff.ts";
import {
  outboxKey,
  say,
  send,
  skillLabel,
  type Voice,
  withdrawMessages,
} from "../chat/messages.ts";
import {
  type Asking,
  type InState,
  isAsking,
  LONGEST_ANSWER,
  type Repair,
} from "../repair/repair.ts";
import { exclusively, moveRepair } from "../repair/store.ts";
import { type Next, NO_DRAFT } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { watchExpiry } from "./expiry.ts";

export const CUT_NOTICE = `Your answer was cut to its first ${LONGEST_ANSWER} characters.`;

/** What was done under the work lock, and the slow model call that follows outside it. */
export interface Step {
  replies: string[];
  drafting?: InState<"drafting">;
  /** What was wrong with the last draft. */
  discarded?: string | undefined;
}

/** Runs a step under the lock, and then the draft that it leads to. */
export async function runStep(
  ctx: Ctx,
  voice: Voice,
  step: () => Promise<Step>,
): Promise<string[]> {
  const { replies, drafting, discarded } = await exclusively(ctx, step);
  if (!drafting) return replies;
  if (voice !== "send") return [...replies, ...(await draft(ctx, voice, drafting, discarded))];
  ctx.background(async () => void (await draft(ctx, voice, drafting, discarded)));
  return replies;
}

/** The part of an answer that is kept. */
export function keptAnswer(text: string): { feedback: string; cut: boolean } {
  const feedback = cutText(text.trim(), LONGEST_ANSWER);
  return { feedback, cut: feedback !== text.trim() };
}

/** The candidate that `text` names or numbers. */
export function namedCandidate({ candidates }: Repair, text: string): string | undefined {
  const word = text.replaceAll("`", "").trim().toLowerCase();
  if (candidates.length === 1 && /^y(es)?[.!]?$/.test(word)) return candidates[0];
  const named = candidates.find((name) => name.toLowerCase() === word);
  return named ?? (/^\d{1,2}\.?$/.test(word) ? candidates[Number(word) - 1] : undefined);
}

function questionText(ctx: Ctx, voice: Voice, repair: Asking): string {
  const { id, candidates, caveat } = repair;
  const listens = voice === "send" && ctx.host.has("pre_gateway_dispatch");
  const cancel = `To cancel: /feedback reject ${id}`;
  const within = `Your next message within ${ctx.settings.answer_minutes} min is the answer.`;
  if (repair.state === "awaiting-answer" && !repair.skill) {
    const lead = repair.feedback ? PREFERENCE_LIMIT : "That reply used no skill. What went wrong?";
    const how = listens
      ? `${within} It is kept with the repair, and does not go to the agent unless you approve.`
      : "Answer with /feedback bad followed by that.";
    return `${lead} Say in one line what the agent should do for you from now on, and I will offer to keep it as your preference.\n\n${how} ${cancel}`;
  }
  if (repair.state === "awaiting-answer") {
    let lead = `That reply used the skill ${skillLabel(repair)}.`;
    if (caveat === "chosen") lead = `I will look at ${skillLabel(repair)}.`;
    if (caveat === "earlier")
      lead = `That reply loaded no skill itself, but ${skillLabel(repair)} was loaded earlier in the conversation.`;
    const how = listens
      ? `${within} It is kept with the repair, and goes to your model with the skill, not to the agent.`
      : "Answer with /feedback bad followed by what it should have done.";
    return `${lead} What went wrong?\n\n${how} ${cancel}`;
  }
  const lead = {
    doubtful:
      "I am not sure which turn wrote that message: it may be a scheduled post. The turn before it could draw on:",
    earlier: "That reply loaded no skill itself. These were loaded earlier in the conversation:",
    certain: "That reply used several skills:",
  }[caveat === "doubtful" || caveat === "earlier" ? caveat : "certain"];
  const list = candidates.map((name, index) => `${index + 1}. ${inlineText(name)}`).join("\n");
  const how = listens ? "Send" : "Use /feedback skill with";
  return `${lead}\n${list}\n\nWhich one should I repair? ${how} its name or number. ${cancel}${caveat === "earlier" ? `\n\n${PREFER_HINT}` : ""}`;
}

/** The state that gets the first thing still missing: a skill, an answer, a draft or consent. */
export function nextNeed(
  ctx: Ctx,
  { skill, feedback, candidates }: Pick<Repair, "skill" | "feedback" | "candidates">,
): Next {
  if (skill && feedback) return { state: "drafting", skill, feedback };
  const question = { expires_at: ctx.now() + ctx.settings.answer_minutes * 60 };
  const preference = !skill && candidates.length === 0 && asPreference(feedback ?? "");
  if (preference) return { state: "offered", feedback, preference };
  if (skill || candidates.length === 0)
    return { state: "awaiting-answer", skill, feedback, question };
  return { state: "awaiting-skill", skill, feedback, question };
}

/** Asks the repair's question, or hands it on to be drafted. A read-only skill ends it here. */
export async function askOrDraft(ctx: Ctx, voice: Voice, repair: Repair): Promise<Step> {
  const { id, skill, origin } = repair;
  const viewed = skill ? await ctx.skills.view(skill).catch(() => undefined) : undefined;
  if (viewed?.readOnly) {
    await moveRepair(ctx, id, { state: "failed", error: "the skill is read-only" });
    const text = `That reply used ${skillLabel(repair)}, which is read-only, as a skill that a plugin ships is. To make a copy of your own and repair that: /feedback copy ${id}\n\n${PREFER_HINT}`;
    return { replies: await say(ctx, voice, origin, text) };
  }
  if (repair.state === "drafting") return { replies: [], drafting: repair };
  if (repair.state === "offered")
    return { replies: await offerPreference(ctx, voice, repair, repair.preference) };
  if (!isAsking(repair)) return { replies: [] };
  watchExpiry(ctx, repair);
  const text = questionText(ctx, voice, repair);
  if (voice !== "send") return { replies: [text] };
  await send(ctx, origin, text, outboxKey(repair, "question"));
  return { replies: [] };
}

/** Takes a repair back to its question or its draft, with a new skill or answer if one is given. */
export async function startAgain(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  change: Pick<Repair, "skill" | "caveat" | "feedback">,
): Promise<Step> {
  await withdrawMessages(ctx, repair);
  // Another skill's diff must not be shown under this one's name.
  const isOtherSkill = change.skill !== undefined && change.skill !== repair.skill;
  const moved = await moveRepair(ctx, repair.id, (each) => ({
    ...change,
    ...(isOtherSkill && NO_DRAFT),
    preference: undefined,
    // The journal of a write that was cut short belongs to the draft that is being replaced.
    write: undefined,
    ...nextNeed(ctx, { ...each, ...change }),
  }));
  return askOrDraft(ctx, voice, moved);
}
