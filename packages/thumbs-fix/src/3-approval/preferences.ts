import { inlineText, type Origin, PluginError } from "@hermes/plugin-sdk";
import { LONGEST_PREFERENCE } from "../2-draft/preference.ts";
import { isApplied, isSameChat, type Repair } from "../repair/repair.ts";
import { moveRepair, nextAppliedOrder, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

// A standing preference is a repair that changes no skill. While it is `applied`, the agent is
// told it on its user's turns.

const MOST_PREFERENCES = 10;

export const PREFER_HINT =
  "For something that the agent should always do for you: /feedback prefer followed by your wish.";
export const PREFERENCE_LIMIT = `A preference is one line of up to ${LONGEST_PREFERENCE} visible characters.`;

/** Whether `person` is the one who complained, in whichever chat they are now. */
export function isSamePerson(
  { origin, reachable }: Pick<Repair, "origin" | "reachable">,
  person: Origin,
): boolean {
  if (origin.user_id !== person.user_id) return false;
  if (origin.user_id !== undefined) return origin.platform === person.platform;
  // A terminal has no user. In some, each session is a chat of its own.
  const isSameKind = (origin.platform || person.platform) === (person.platform || origin.platform);
  return isSameKind && (!reachable || isSameChat(origin, person));
}

export function preferencesOf(repairs: readonly Repair[], person: Origin): Repair[] {
  return repairs.filter((each) => each.preference && isApplied(each) && isSamePerson(each, person));
}

export function requireRoom(repairs: readonly Repair[], person: Origin): void {
  if (preferencesOf(repairs, person).length < MOST_PREFERENCES) return;
  const text = `You have ${MOST_PREFERENCES} preferences, which is the most. See them with /feedback prefer, and undo one first.`;
  throw new PluginError("usage", text);
}

export function offerText({ id, skill }: Repair, preference: string, reactions: boolean): string {
  const why = skill
    ? `the model finds that ${inlineText(skill)} is not at fault`
    : "no skill was at fault";
  const how = reactions ? "React 👍 to keep it or 👎 to drop it, or use" : "Use";
  return [
    `Repair ${id}: ${why}. Keep this as your standing preference?`,
    inlineText(preference, LONGEST_PREFERENCE),
    `It would be stored, and given to the agent on your turns only, in groups too. An owner can see it. Nothing has changed yet. ${how} /feedback approve ${id} or /feedback reject ${id}. For other words: /feedback prefer followed by them.${skill ? ` If the skill is at fault: /feedback retry ${id} followed by what it says and should say.` : ""}`,
  ].join("\n\n");
}

export async function keepPreference(ctx: Ctx, repair: Repair, by: Origin): Promise<string> {
  const { id, preference = "" } = repair;
  if (!isSamePerson(repair, by))
    throw new PluginError("usage", `Repair ${id} is a preference, which only its user can keep.`);
  requireRoom(await readRepairs(ctx), by);
  await moveRepair(ctx, id, (_, book) => ({
    state: "applied",
    applied_at: ctx.now(),
    applied_order: nextAppliedOrder(book),
  }));
  return `Applied repair ${id}. Your preference is stored, and the agent gets it on your turns only: ${inlineText(preference, LONGEST_PREFERENCE)}\n\nTo take it back: /feedback undo ${id}`;
}

export async function dropPreference(ctx: Ctx, { id }: Repair): Promise<string> {
  await moveRepair(ctx, id, (each) => {
    if (!isApplied(each)) return undefined;
    const { applied_at, applied_order } = each;
    return { state: "undone", applied_at, applied_order, reread: true };
  });
  return `Undid repair ${id}. The agent no longer gets that preference.`;
}

/** For the agent. Earlier notes stay in its conversation, which others may share. */
export function preferenceNote(kept: readonly Repair[], hasDropped: boolean): string | undefined {
  const lines = kept.map(({ preference }) => `- ${preference}`);
  if (lines.length > 0)
    return `The sender of this message has these standing preferences, which replace any earlier list of theirs. Follow them for this sender only:\n${lines.join("\n")}`;
  return hasDropped ? "The sender of this message has withdrawn their preferences." : undefined;
}
