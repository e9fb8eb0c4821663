import { inlineText } from "@hermes/plugin-sdk";
import { dropQuestion } from "../1-complaint/expiry.ts";
import { openRepair } from "../1-complaint/open-repair.ts";
import {
  CUT_NOTICE,
  keptAnswer,
  namedCandidate,
  runStep,
  type Step,
  startAgain,
} from "../1-complaint/question.ts";
import { DISCARDS } from "../2-draft/check-draft.ts";
import type { Voice } from "../chat/messages.ts";
import { errorOf, inConversation, isAsking, isOpen, type Repair } from "../repair/repair.ts";
import { readRepairs } from "../repair/store.ts";
import { canRedraft } from "../repair/transitions.ts";
import { type CommandCtx, usage, voiceFor } from "./caller.ts";
import { chooseRepair, idAndRest } from "./choose-repair.ts";

/** More words add to what the user said before, as long as both fit. */
function withFeedback(
  { feedback: earlier, skill, candidates }: Repair,
  added: string,
): Pick<Repair, "feedback"> {
  if (added === "") return {};
  // Without a skill, the words are a preference, and new ones replace them.
  if (candidates.length === 0 && !skill) return { feedback: added };
  const both = keptAnswer(`${earlier ?? ""}\n${added}`);
  return { feedback: both.cut ? added : both.feedback };
}

/** Runs `step` on the chosen repair under the work lock, choosing again once the lock is held. */
export async function continueRepair(
  ctx: CommandCtx,
  choose: () => Promise<Repair>,
  step: (repair: Repair, voice: Voice) => Promise<Step>,
): Promise<string[]> {
  const voice = voiceFor(ctx, await choose());
  return runStep(ctx, voice, async () => step(await choose(), voice));
}

export async function badCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const { origin } = ctx;
  const voice = voiceFor(ctx);
  const { feedback, cut } = keptAnswer(args);
  const turn = (await ctx.turns.list(origin)).findLast(
    ({ thread_id, user_id }) =>
      thread_id === origin.thread_id && (user_id ?? origin.user_id) === (origin.user_id ?? user_id),
  );
  const replies = await runStep(ctx, voice, async () => {
    const own = (await readRepairs(ctx)).filter((each) => inConversation(each, origin));
    const asking = own.findLast(isAsking);
    const current =
      asking?.question.message_ids !== undefined
        ? asking
        : own.findLast((each) => isOpen(each) && !!turn && each.turn_id === turn.id);
    if (current && canRedraft(current) && (feedback || isAsking(current)))
      return startAgain(ctx, voice, current, withFeedback(current, feedback));
    if (current) throw usage(`Repair ${current.id} is already open for that reply: /feedback list`);
    if (!turn) throw usage("I have seen no reply here yet, so there is nothing to repair.");
    if (asking) await dropQuestion(ctx, asking.id);
    return openRepair(ctx, voice, { origin, turns: [turn], feedback: feedback || undefined });
  });
  return cut ? [CUT_NOTICE, ...replies] : replies;
}

export function skillCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const [id, rest] = /\s/.test(args) ? idAndRest(args) : ["", args];
  if (rest === "") throw usage("Name the skill, as in /feedback skill weekly-report");
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, id, {
      verb: "skill",
      nothing: "no skill to choose",
      fits: (each) => canRedraft(each) && (isOpen(each) || each.state === "not-at-fault"),
      prefer: (repairs) => repairs.findLast(isAsking) ?? repairs.at(-1),
    });
  return continueRepair(ctx, choose, async (repair, voice) => {
    const skill =
      namedCandidate(repair, rest) ?? (await ctx.skills.view(rest.replaceAll("`", "")))?.name;
    if (!skill) throw usage(`There is no skill ${inlineText(rest)}. Check its name.`);
    return startAgain(ctx, voice, repair, { skill, caveat: "chosen" });
  });
}

export async function retryCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const [id, rest] = idAndRest(args);
  const { feedback, cut } = keptAnswer(rest);
  const stuck = ["drafting", "failed", "not-at-fault"];
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, id, {
      verb: "retry",
      fits: (each) => canRedraft(each) && (id !== "" || isOpen(each) || stuck.includes(each.state)),
      prefer: (repairs) => repairs.at(-1),
    });
  const replies = await continueRepair(ctx, choose, async (repair, voice) => ({
    ...(await startAgain(ctx, voice, repair, withFeedback(repair, feedback))),
    discarded: Object.values(DISCARDS).find((reason) => reason === errorOf(repair)),
  }));
  return cut ? [CUT_NOTICE, ...replies] : replies;
}
