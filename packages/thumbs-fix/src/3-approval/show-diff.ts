import { inlineText, type Origin, packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import { plainText } from "../4-write/edits.ts";
import {
  outboxKey,
  quoted,
  say,
  send,
  skillLabel,
  type Voice,
  withdrawMessages,
} from "../chat/messages.ts";
import { diffChat, isProposed, type Proposed, type Repair } from "../repair/repair.ts";
import { readSnapshot } from "../repair/snapshots.ts";
import { changeRepair, moveRepair } from "../repair/store.ts";
import type { Next } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { mayApprove } from "./rights.ts";

export const MOST_DIFF_MESSAGES = 5;
const LONGEST_QUOTED_ANSWER = 500;

/** The edit that a diff shows. */
type Proposal = Pick<Proposed, "skill" | "before" | "after" | "edits" | "path">;

export async function unifiedDiff(skill: string, before: string, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const { hunks } = structuredPatch("", "", plainText(before), plainText(after), "", "", {
    context: 2,
  });
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
  return [`--- a/${skill}/SKILL.md`, `+++ b/${skill}/SKILL.md`, ...body].join("\n");
}

/** The repair's diff, unless a version of the skill is missing from `snapshots/`. */
export async function storedDiff(ctx: Ctx, repair: Repair): Promise<string | undefined> {
  const before = await readSnapshot(ctx, repair.before);
  const after = await readSnapshot(ctx, repair.after);
  if (before === undefined || after === undefined) return undefined;
  return unifiedDiff(repair.skill ?? "", before, after);
}

function approvalHint(id: number, reactions: boolean, applies = true): string {
  const effect = applies ? "apply it" : "pass it to an owner";
  const decide = reactions
    ? `React 👍 to ${effect} or 👎 to reject it, or use /feedback approve ${id} or /feedback reject ${id}.`
    : `${applies ? "Apply it" : "Pass it to an owner"} with /feedback approve ${id}, or use /feedback reject ${id}.`;
  return `Nothing has changed yet. ${decide}`;
}

/** Stores the new state before the messages go, so that their receipts find it. */
async function sendDiff(
  ctx: Ctx,
  repair: Repair,
  next: Next,
  to: Origin,
  messages: string[],
): Promise<void> {
  await withdrawMessages(ctx, repair);
  const moved = await moveRepair(ctx, repair.id, next);
  for (const [part, text] of messages.entries()) await send(ctx, to, text, outboxKey(moved, part));
}

/** Puts a diff before the requester, and makes it the only one that can be approved. */
export async function askRequester(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  { skill, before, after, edits, path }: Proposal,
  diff: string,
  intro = `Repair ${repair.id}: a change to ${skillLabel(repair)}.`,
): Promise<string[]> {
  const { id, origin } = repair;
  const reactions =
    voice === "send" &&
    ctx.host.has("gateway_platform_event") &&
    (ctx.host.has("reactors") || origin.chat_id === origin.user_id);
  const applies = await mayApprove(ctx, voice === "send" ? origin : ctx.origin);
  const hint = approvalHint(id, reactions, applies);
  const messages = packMessages([
    intro,
    ...quoted(diff, voice, "diff"),
    `${hint} To see its effect first: /feedback try ${id}`,
  ]);
  const next = { state: "awaiting-approval", skill, before, after, edits, path } as const;
  if (voice === "send") {
    await sendDiff(ctx, repair, { ...next, diff: messages.map(() => null) }, origin, messages);
    return [];
  }
  if (isProposed(repair)) await notePrinted(ctx, repair);
  else await moveRepair(ctx, id, { ...next, printed_in: chatKey(ctx.origin) });
  return messages;
}

function messagesForOwner(
  repair: Repair,
  diff: string,
  voice: Voice,
  reactions: boolean,
): string[] {
  const { id, origin, feedback } = repair;
  const who = `User ${inlineText(origin.user_id ?? "unknown")} in ${inlineText(chatKey(origin))}`;
  const why = feedback ? ` What went wrong: ${inlineText(feedback, LONGEST_QUOTED_ANSWER)}` : "";
  return packMessages([
    `Repair ${id} needs your approval. ${who} asks for a change to ${skillLabel(repair)}.${why}`,
    ...quoted(diff, voice, "diff"),
    approvalHint(id, reactions),
  ]);
}

/** Sends a diff that a guest has approved to an owner's direct chat. */
export function askOwner(
  ctx: Ctx,
  repair: Proposed,
  owner_chat: Origin,
  diff: string,
): Promise<void> {
  const { skill, before, after } = repair;
  const messages = messagesForOwner(repair, diff, "send", ctx.host.has("gateway_platform_event"));
  const next = { state: "awaiting-owner", skill, before, after, owner_chat } as const;
  return sendDiff(ctx, repair, { ...next, diff: messages.map(() => null) }, owner_chat, messages);
}

/** A command's reply lets its caller approve, and leaves the same diff open in its own chat. */
async function notePrinted(ctx: Ctx, { id }: Proposed): Promise<void> {
  await changeRepair(ctx, id, (each) => {
    if (isProposed(each)) each.printed_in = chatKey(ctx.origin);
  });
}

export function noStoredDiff({ id }: Repair): string {
  return `Repair ${id} has no stored diff. For a fresh one: /feedback retry ${id}`;
}

/** Shows an open diff again, to someone who can approve it. */
export async function showOpenDiff(ctx: Ctx, voice: Voice, repair: Proposed): Promise<string[]> {
  const diff = await storedDiff(ctx, repair);
  if (diff === undefined) return say(ctx, voice, diffChat(repair), noStoredDiff(repair));
  if (repair.state === "awaiting-approval") return askRequester(ctx, voice, repair, repair, diff);
  if (voice === "send") {
    await askOwner(ctx, repair, repair.owner_chat, diff);
    return [];
  }
  await notePrinted(ctx, repair);
  return messagesForOwner(repair, diff, voice, false);
}
