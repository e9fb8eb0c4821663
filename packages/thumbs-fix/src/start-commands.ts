import { inlineText } from "@hermes/plugin-sdk";
import { turnsOf } from "@hermes/plugin-sdk/turns";
import { type CommandCtx, chooseRepair, idIn, usage, voiceFor } from "./caller.ts";
import { DISCARDS } from "./check-draft.ts";
import { viewSkill } from "./draft.ts";
import { openRepair } from "./open.ts";
import {
  CUT_NOTICE,
  dropQuestion,
  keptAnswer,
  namedCandidate,
  resume,
  runStep,
  type Step,
} from "./question.ts";
import { canRedraft, inConversation, isAsking, isOpen, type Repair } from "./repair.ts";
import { copyName, copyOf, DEMO_NAME, DEMO_SKILL } from "./skill-texts.ts";
import type { Voice } from "./speak.ts";
import { exclusively, readRepairs } from "./store.ts";

/** Splits a leading id from the words after it. */
export function idAndRest(args: string): [id: string, rest: string] {
  const [word = ""] = args.split(/\s/, 1);
  return idIn(word) === undefined ? ["", args] : [word, args.slice(word.length).trim()];
}

/** More words add to what the user said before, as long as both fit. */
function withFeedback({ feedback: earlier }: Repair, added: string): Partial<Repair> {
  if (added === "") return {};
  const both = keptAnswer(`${earlier ?? ""}\n${added}`);
  return { feedback: both.cut ? added : both.feedback };
}

/** Chooses a repair, and carries it on with what `step` does under the lock. */
async function carryOn(
  ctx: CommandCtx,
  choose: () => Promise<Repair>,
  step: (repair: Repair, voice: Voice) => Promise<Step>,
): Promise<string[]> {
  const voice = voiceFor(ctx, await choose());
  return runStep(ctx, voice, async () => step(await choose(), voice));
}

export async function bad(args: string, ctx: CommandCtx): Promise<string[]> {
  const { origin } = ctx;
  const voice = voiceFor(ctx);
  const { feedback, cut } = keptAnswer(args);
  const turn = (await turnsOf(ctx).list(origin)).findLast(
    ({ thread_id, user_id }) =>
      thread_id === origin.thread_id && (user_id ?? origin.user_id) === (origin.user_id ?? user_id),
  );
  const replies = await runStep(ctx, voice, async () => {
    const own = (await readRepairs(ctx)).filter((each) => inConversation(each, origin));
    const asking = own.findLast(isAsking);
    const current =
      asking?.question?.message_ids !== undefined
        ? asking
        : own.findLast((each) => isOpen(each) && !!turn && each.turn_id === turn.id);
    if (current && canRedraft(current) && (feedback || isAsking(current)))
      return resume(ctx, voice, current, withFeedback(current, feedback));
    if (current) throw usage(`Repair ${current.id} is already open for that reply: /feedback list`);
    if (!turn) throw usage("I have seen no reply here yet, so there is nothing to repair.");
    if (asking) await dropQuestion(ctx, asking.id);
    return openRepair(ctx, voice, { origin, turns: [turn], feedback: feedback || undefined });
  });
  return cut ? [CUT_NOTICE, ...replies] : replies;
}

export function chooseSkill(args: string, ctx: CommandCtx): Promise<string[]> {
  const [id, rest] = /\s/.test(args) ? idAndRest(args) : ["", args];
  if (rest === "") throw usage("Name the skill, as in /feedback skill weekly-report");
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, id, {
      verb: "skill",
      nothing: "no skill to choose",
      fits: (each) => canRedraft(each) && (isOpen(each) || each.state === "not-at-fault"),
      prefer: (repairs) => repairs.findLast(isAsking) ?? repairs.at(-1),
    });
  return carryOn(ctx, choose, async (repair, voice) => {
    const skill =
      namedCandidate(repair, rest) ?? (await ctx.skills.view(rest.replaceAll("`", "")))?.name;
    if (!skill) throw usage(`There is no skill ${inlineText(rest)}. Check its name.`);
    return resume(ctx, voice, repair, { skill, caveat: "chosen" });
  });
}

export async function retry(args: string, ctx: CommandCtx): Promise<string[]> {
  const [id, rest] = idAndRest(args);
  const { feedback, cut } = keptAnswer(rest);
  const stuck = ["drafting", "failed", "not-at-fault"];
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, id, {
      verb: "retry",
      fits: (each) => canRedraft(each) && (id !== "" || isOpen(each) || stuck.includes(each.state)),
      prefer: (repairs) => repairs.at(-1),
    });
  const replies = await carryOn(ctx, choose, async (repair, voice) => ({
    ...(await resume(ctx, voice, repair, withFeedback(repair, feedback))),
    discarded: Object.values(DISCARDS).find((reason) => reason === repair.error),
  }));
  return cut ? [CUT_NOTICE, ...replies] : replies;
}

function stagedCreation(name: string, pendingId: string, next: string): string {
  return `The new skill ${inlineText(name)} is staged. Send ${inlineText(`/skills approve ${pendingId}`)}, then ${next}`;
}

export function copy(args: string, ctx: CommandCtx): Promise<string[]> {
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, args, {
      verb: "copy",
      fits: ({ state, skill }) => state === "failed" && skill !== undefined,
      prefer: (repairs) => repairs.at(-1),
    });
  return carryOn(ctx, choose, async (repair, voice) => {
    const original = await viewSkill(ctx, repair.skill);
    if (!original.readOnly) throw usage(`That skill needs no copy: /feedback retry ${repair.id}`);
    const name = copyName(original.name);
    if (!(await ctx.skills.view(name))) {
      const outcome = await ctx.skills.create(name, copyOf(original.name, original.content));
      if (outcome.status === "staged")
        return {
          replies: [stagedCreation(name, outcome.pending_id, `/feedback copy ${repair.id}`)],
        };
    }
    const step = await resume(ctx, voice, repair, { skill: name, caveat: "chosen" });
    const news = `Your copy is ${inlineText(name)}, without the original's linked files. Ask the agent for it by that name.`;
    return { ...step, replies: [news, ...step.replies] };
  });
}

export function demo(_: string, ctx: CommandCtx): Promise<string[]> {
  const complain = ctx.host.has("gateway_platform_event")
    ? "react 👎 to the reply (or send /feedback bad)"
    : "send /feedback bad";
  const steps = `ask for the weekly report, ${complain}, and say that you want dates as DD/MM/YYYY.`;
  return exclusively(ctx, async () => {
    const label = inlineText(DEMO_NAME);
    if (await ctx.skills.view(DEMO_NAME))
      return [
        `The skill ${label} exists already, and I left it as it is. To try a repair, ${steps}`,
      ];
    const outcome = await ctx.skills.create(DEMO_NAME, DEMO_SKILL);
    if (outcome.status === "staged") return [stagedCreation(DEMO_NAME, outcome.pending_id, steps)];
    return [`Created the sample skill ${label}. Now ${steps}`];
  });
}
