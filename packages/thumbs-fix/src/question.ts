import { cutText, inlineText } from "@hermes/plugin-sdk";
import { draft } from "./draft.ts";
import { isAsking, LONGEST_ANSWER, moveTo, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { notify, outboxKey, say, send, skillLabel, type Voice, withdrawMessages } from "./speak.ts";
import { changeRepair, exclusively, readRepair, readRepairs } from "./store.ts";

export const CUT_NOTICE = `Your answer was cut to its first ${LONGEST_ANSWER} characters.`;

/** What a step has to say, and the slow work that follows it outside the lock. */
export interface Step {
  replies: string[];
  drafting?: Repair;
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

export function questionText(ctx: Ctx, voice: Voice, repair: Repair): string {
  const { id, candidates, caveat } = repair;
  const listens = voice === "send" && ctx.host.has("pre_gateway_dispatch");
  const cancel = `To cancel: /feedback reject ${id}`;
  if (repair.state === "awaiting-answer") {
    let lead = `That reply used the skill ${skillLabel(repair)}.`;
    if (caveat === "chosen") lead = `I will look at ${skillLabel(repair)}.`;
    if (caveat === "earlier")
      lead = `That reply loaded no skill itself, but ${skillLabel(repair)} was loaded earlier in the conversation.`;
    const how = listens
      ? `Your next message within ${ctx.settings.answer_minutes} min is the answer. It is kept with the repair, and goes to your model with the skill, not to the agent.`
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
  return `${lead}\n${list}\n\nWhich one should I repair? ${how} its name or number. ${cancel}`;
}

/** Moves a repair to the first thing that it lacks: a skill, an answer, or a draft. */
export function advance(ctx: Ctx, repair: Repair): void {
  if (repair.skill && repair.feedback) {
    moveTo(repair, "drafting");
    return;
  }
  moveTo(repair, repair.skill ? "awaiting-answer" : "awaiting-skill");
  repair.question = { expires_at: ctx.now() + ctx.settings.answer_minutes * 60 };
}

/** Does what the repair's new state calls for. */
export async function proceed(ctx: Ctx, voice: Voice, repair: Repair): Promise<Step> {
  const { id, skill, origin } = repair;
  const viewed = skill ? await ctx.skills.view(skill).catch(() => undefined) : undefined;
  if (viewed?.readOnly) {
    await changeRepair(ctx, id, (each) => {
      moveTo(each, "failed");
      each.error = "the skill is read-only";
    });
    const text = `That reply used ${skillLabel(repair)}, which is read-only, as a skill that a plugin ships is. To make a copy of your own and repair that: /feedback copy ${id}`;
    return { replies: await say(ctx, voice, origin, text) };
  }
  if (repair.state === "drafting") return { replies: [], drafting: repair };
  watchExpiry(ctx, repair);
  const text = questionText(ctx, voice, repair);
  if (voice !== "send") return { replies: [text] };
  await send(ctx, origin, text, outboxKey(repair, "question"));
  return { replies: [] };
}

/** Stores `change`, and carries the repair on from there. */
export async function resume(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  change: Partial<Repair>,
): Promise<Step> {
  await withdrawMessages(ctx, repair);
  const advanced = await changeRepair(ctx, repair.id, (each) => {
    // The journal of a write that was cut short belongs to the draft that is being replaced.
    Object.assign(each, change, { write: undefined });
    // Another skill's diff must not be shown under this one's name.
    if (each.skill !== repair.skill)
      Object.assign(each, { edits: [], before: undefined, after: undefined });
    advance(ctx, each);
  });
  return proceed(ctx, voice, advanced);
}

/** Ends a question that is still unanswered, and says `text`. */
export async function dropQuestion(ctx: Ctx, id: number, text?: string): Promise<void> {
  const asked = await readRepair(ctx, id);
  await withdrawMessages(ctx, asked);
  const { state } = await changeRepair(ctx, id, (each) => {
    if (isAsking(each) && each.round === asked.round) moveTo(each, "expired");
  });
  if (state === "expired" && text && asked.question?.message_ids) await notify(ctx, asked, text);
}

export async function expireQuestions(ctx: Ctx): Promise<void> {
  for (const { id, question } of await readRepairs(ctx)) {
    if (!question || question.expires_at > ctx.now()) continue;
    const text = `Repair ${id} got no answer in time, so I closed it. Your messages go to the agent.`;
    await dropQuestion(ctx, id, text);
  }
}

export function watchExpiry(ctx: Ctx, { question }: Repair): void {
  if (!question) return;
  const seconds = Math.max(0, question.expires_at - ctx.now());
  // A timer may fire a moment before the clock gets there.
  ctx.after(seconds + 0.1, () => exclusively(ctx, () => expireQuestions(ctx)));
}
