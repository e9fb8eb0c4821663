import type { HookEvent, Origin } from "@hermes/plugin-sdk";
import { send } from "../chat/messages.ts";
import { type Asking, inConversation, isAsking, type Repair } from "../repair/repair.ts";
import { changeRepair, moveRepair, readRepair, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import {
  askOrDraft,
  CUT_NOTICE,
  keptAnswer,
  namedCandidate,
  nextNeed,
  runStep,
} from "./question.ts";

type Message = NonNullable<HookEvent<"pre_gateway_dispatch">["event"]>;

/** Whether the message replies to the question or the bad reply, to something else, or to nothing. */
function addressee(repair: Asking, message: Message, origin: Origin): "us" | "other" | "none" {
  const target = message.reply_to_message_id;
  // In a forum, every message replies to its topic.
  if (!target || target === origin.thread_id) return "none";
  const ours = [
    ...(repair.question.message_ids ?? []),
    ...repair.thumbs.map(({ message_id }) => message_id),
  ];
  return ours.includes(target) ? "us" : "other";
}

function reminder({ id, state }: Repair): string {
  const wanted = state === "awaiting-skill" ? "the skill's name or number" : "an answer in text";
  return `Repair ${id} still needs ${wanted}. To cancel: /feedback reject ${id}`;
}

function remindOnce(ctx: Ctx, repair: Asking): void {
  if (repair.question.reminded) return;
  ctx.background(async () => {
    await changeRepair(ctx, repair.id, (each) => {
      if (isAsking(each)) each.question.reminded = true;
    });
    await send(ctx, repair.origin, `That message went to the agent. ${reminder(repair)}`);
  });
}

/**
 * Takes a message as the answer to an open question, if it is one. It must not wait for the work
 * lock: the host's whole gateway may be waiting for this verdict.
 */
export async function takeAnswer(ctx: Ctx, message: Message, origin: Origin): Promise<boolean> {
  const { message_type = "text", command, internal } = message;
  if (internal || command !== undefined || message_type === "command") return false;
  const repair = (await readRepairs(ctx))
    .filter(isAsking)
    .findLast(
      (each) =>
        each.question.message_ids &&
        each.question.expires_at > ctx.now() &&
        inConversation(each, origin),
    );
  if (!repair) return false;
  const to = addressee(repair, message, origin);
  // A message that was on its way before the question, or is delivered again, does not answer it.
  const isOlder = Number(origin.message_id) < Number(repair.question.message_ids?.[0]);
  if (to === "other" || isOlder) return false;

  const text = message.text?.trim() ?? "";
  const { feedback, cut } = keptAnswer(text);
  const choosing = repair.state === "awaiting-skill";
  const skill = choosing ? namedCandidate(repair, text) : repair.skill;
  const lacksSkill = choosing && !skill;
  if (message_type !== "text" || (text !== "" && lacksSkill && to === "none")) {
    remindOnce(ctx, repair);
    return false;
  }
  if (text === "" || lacksSkill) {
    ctx.background(() => send(ctx, repair.origin, reminder(repair)));
    return true;
  }

  // Stored before the verdict, so that a message kept from the agent is never lost.
  let taken = false;
  const { id, round } = await moveRepair(ctx, repair.id, (each) => {
    taken = each.round === repair.round;
    const answer = choosing ? { skill, caveat: "chosen" as const } : { feedback };
    return taken ? { ...answer, ...nextNeed(ctx, { ...each, ...answer }) } : undefined;
  });
  if (!taken) return false;
  ctx.background(async () => {
    if (cut && !choosing) await send(ctx, repair.origin, CUT_NOTICE);
    await runStep(ctx, "send", async () => {
      const current = await readRepair(ctx, id);
      return current.round === round ? askOrDraft(ctx, "send", current) : { replies: [] };
    });
  });
  return true;
}
