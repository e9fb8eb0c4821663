import { type CommandExtras, inlineText, PluginError } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import { isSamePerson } from "../3-approval/preferences.ts";
import { mayApprove } from "../3-approval/rights.ts";
import { isPrivateChat, skillLabel, type Voice } from "../chat/messages.ts";
import {
  errorOf,
  inChat,
  isApplied,
  isRequester,
  isSameChat,
  isStaged,
  type Proposed,
  type Repair,
} from "../repair/repair.ts";
import { readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";

export type CommandCtx = Ctx & CommandExtras;

/** Someone at the machine's own terminal, who may act on any chat's repair by its id. */
export function isOperator({ format, origin }: CommandCtx): boolean {
  return format !== "chat" && origin.user_id === undefined;
}

/** How to answer in the command's own reply. */
export function replyVoice({ format }: CommandCtx): Voice {
  return format === "chat" ? "chat" : "text";
}

/** How to put a question or a diff to the caller: as messages where that is possible. */
export function voiceFor(ctx: CommandCtx, repair?: Repair): Voice {
  const { host, origin } = ctx;
  const sends = host.has("send") && !!origin.chat_id && !!origin.platform;
  return sends && (!repair || (repair.reachable && inChat(repair, origin)))
    ? "send"
    : replyVoice(ctx);
}

export function usage(message: string): PluginError {
  return new PluginError("usage", message);
}

/** How to show an open diff: as messages in the chat that it is meant for, else as the reply. */
export function diffVoice(ctx: CommandCtx, repair: Proposed): Voice {
  if (repair.state !== "awaiting-owner") return voiceFor(ctx, repair);
  return isSameChat(repair.owner_chat, ctx.origin) ? voiceFor(ctx) : replyVoice(ctx);
}

/** Whether someone else's repair was sent to the caller's chat, or decided by the caller. */
export function isInCharge({ origin }: CommandCtx, repair: Repair): boolean {
  if (repair.state === "awaiting-owner") return isSameChat(repair.owner_chat, origin);
  // A reaction in a direct chat may have named no user.
  const { user_id = origin.user_id } = repair.decided_by ?? {};
  return isSameChat(repair.decided_by, origin) && user_id === origin.user_id;
}

export async function seesAll(ctx: CommandCtx): Promise<boolean> {
  return ctx.host.has("owners") ? ctx.owners.includes() : isOperator(ctx);
}

/**
 * The repairs that the caller can name by id: an owner all, a guest their own in this chat, and an
 * approver also those that await an owner. Where the host names no owners everyone counts as one,
 * so there each person's repairs stay private.
 */
export async function visibleRepairs(ctx: CommandCtx): Promise<readonly Repair[]> {
  const all = await readRepairs(ctx);
  if (await seesAll(ctx)) return all;
  const isApprover = await mayApprove(ctx, ctx.origin);
  return all.filter(
    (each) =>
      isRequester(each, ctx.origin) ||
      (each.preference && isSamePerson(each, ctx.origin)) ||
      (isApprover && (each.state === "awaiting-owner" || isInCharge(ctx, each))),
  );
}

/** The visible repairs that a list may show. A group is not shown other chats' complaints. */
export async function listedRepairs(ctx: CommandCtx): Promise<readonly Repair[]> {
  const visible = await visibleRepairs(ctx);
  if (isOperator(ctx) || (await isPrivateChat(ctx, ctx.origin))) return visible;
  return visible.filter((each) => inChat(each, ctx.origin));
}

/** One line about a repair, which names its chat if that is not the caller's. */
export function describe(ctx: CommandCtx, repair: Repair): string {
  const { id, origin, state, write } = repair;
  const fix = isApplied(repair) && repair.fix;
  const subject = repair.skill ? skillLabel(repair) : "no skill chosen";
  const parts = [
    repair.preference ? `the preference ${inlineText(repair.preference)}` : subject,
    state,
    isStaged(repair) && (write?.kind === "undo" ? "undo staged" : "staged"),
    fix === "lost" && "since removed by another edit",
    fix === "replaced" && "since replaced",
    errorOf(repair),
  ];
  const isHere = !isOperator(ctx) && inChat(repair, ctx.origin);
  const chat = isHere ? "" : ` in ${inlineText(chatKey(origin))}`;
  return `Repair ${id}${chat}: ${parts.filter(Boolean).join(", ")}`;
}
