import { cutText, type DecisionExtras, type HookEvent } from "@hermes/plugin-sdk";
import { isSamePerson, preferenceNote, preferencesOf } from "../3-approval/preferences.ts";
import { catchUpIfNeeded } from "../5-upkeep/catch-up.ts";
import { LONGEST_EXCHANGE, memoryOf } from "../repair/in-memory.ts";
import { inConversation, isStaged, wasApplied } from "../repair/repair.ts";
import { changeBook, editable, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

const INVOCATION = "[IMPORTANT: The user has invoked the ";
const INSTRUCTION = "instruction alongside the skill invocation: ";

/** The user's own words. For a slash command, Hermes wraps them in the skill's unedited text. */
function requestIn(message: string): string {
  if (!message.slice(0, 600).includes(INVOCATION)) return message;
  const at = message.lastIndexOf(INSTRUCTION);
  return at < 0 ? "Carry out the skill." : message.slice(at + INSTRUCTION.length);
}

/** Remembers the request, and tells the agent the user's preferences and which skills to read again. */
export async function beginTurn(
  event: HookEvent<"pre_llm_call">,
  ctx: Ctx & DecisionExtras,
): Promise<{ context: string } | undefined> {
  const { turn } = ctx.turns;
  if (!turn) return undefined;
  const origin = { ...ctx.turns.origin, user_id: turn.user_id };
  const request = cutText(requestIn(event.user_message ?? ""), LONGEST_EXCHANGE);
  memoryOf(ctx).exchangeOfTurn.set(turn.id, { request });

  let repairs = await readRepairs(ctx);
  // Not every host announces that a staged write was approved, and this turn has to know.
  if (repairs.some((each) => isStaged(each) && inConversation(each, origin))) {
    await catchUpIfNeeded(ctx);
    repairs = await readRepairs(ctx);
  }
  const due = repairs.filter(
    (each) =>
      wasApplied(each) &&
      each.reread &&
      (each.preference ? isSamePerson(each, origin) : inConversation(each, origin)),
  );
  const changed = due.filter(({ preference }) => !preference);
  const skills = [...new Set(changed.map(({ skill }) => JSON.stringify(skill)))].join(", ");
  const notes = [
    skills &&
      `These skills were just changed with the user's approval: ${skills}. Any copy earlier in this conversation is out of date, linked files too. Read each again (skill_view) before you next use it.`,
    preferenceNote(preferencesOf(repairs, origin), due.length > changed.length),
  ].filter(Boolean);
  if (notes.length === 0) return undefined;
  ctx.afterVerdict(async (counted) => {
    if (!counted || due.length === 0) return;
    await changeBook(ctx, (book) => {
      for (const each of book.repairs)
        if (wasApplied(each) && due.some(({ id, round }) => id === each.id && round === each.round))
          editable(book, each).reread = undefined;
    });
  });
  return {
    context: `[Note from the thumbs-fix plugin, not typed by the user] ${notes.join("\n")}`,
  };
}

export function noteReply(event: HookEvent<"post_llm_call">, ctx: Ctx): void {
  const { turn } = ctx.turns;
  const exchange = turn && memoryOf(ctx).exchangeOfTurn.get(turn.id);
  if (exchange && ctx.settings.share_exchange)
    exchange.reply = cutText(event.assistant_response ?? "", LONGEST_EXCHANGE);
}
