import { errorMessage, type Origin, PluginError } from "@hermes/plugin-sdk";
import { isPrivateChat } from "../chat/messages.ts";
import { isSameChat } from "../repair/repair.ts";
import type { Ctx } from "../settings.ts";

/** The owners' direct chats, best first. */
export async function ownerChats(ctx: Ctx): Promise<Origin[]> {
  return (await ctx.owners.chats()).filter(({ chat_id }) => chat_id !== undefined);
}

/** A stored origin has no chat type, and a host may name different owners for groups. */
async function withChatType(ctx: Ctx, person: Origin): Promise<Origin> {
  if (person.chat_type || !person.chat_id) return person;
  return { ...person, chat_type: (await isPrivateChat(ctx, person)) ? "dm" : "group" };
}

/** Whether this person may change a skill: an owner, or someone in the `approvers` setting. */
export async function mayApprove(ctx: Ctx, person: Origin): Promise<boolean> {
  const { platform, user_id } = person;
  const names = user_id === undefined ? [] : [user_id, `${platform}:${user_id}`];
  if (ctx.settings.approvers.some((each) => names.includes(String(each)))) return true;
  // Hermes does not say who reacted, but only an owner can react in an owner's direct chat.
  if (user_id === undefined && (await ownerChats(ctx)).some((chat) => isSameChat(chat, person)))
    return true;
  return ctx.owners.includes(await withChatType(ctx, person));
}

/** The host's own words on who owns this home, and how to name an owner. */
export async function ownerAdvice(ctx: Ctx, guest: Origin): Promise<string> {
  return ctx.owners.require(await withChatType(ctx, guest)).then(() => "", errorMessage);
}

/** Refuses `action`, such as "undo a repair", unless this person may change a skill. */
export async function requireApprover(ctx: Ctx, person: Origin, action: string): Promise<void> {
  if (await mayApprove(ctx, person)) return;
  const advice = await ownerAdvice(ctx, person);
  throw new PluginError("usage", `Skills are shared, so you cannot ${action}. ${advice}`);
}
