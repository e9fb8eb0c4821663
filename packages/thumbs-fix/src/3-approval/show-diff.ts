import { inlineText, type Origin, packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import type { ChangedFile } from "../2-draft/check-draft.ts";
import { preferenceIn } from "../2-draft/preference.ts";
import {
  outboxKey,
  quoted,
  say,
  send,
  skillLabel,
  type Voice,
  withdrawMessages,
} from "../chat/messages.ts";
import {
  type Diffed,
  diffChat,
  filesOf,
  isProposed,
  type Proposed,
  type Repair,
} from "../repair/repair.ts";
import { readSnapshot } from "../repair/snapshots.ts";
import { changeRepair, moveRepair } from "../repair/store.ts";
import { type Next, NO_DRAFT } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { type ChangeText, changeText } from "./change-text.ts";
import { offerText } from "./preferences.ts";
import { mayApprove } from "./rights.ts";

export const MOST_DIFF_MESSAGES = 5;
const OR_PREFER =
  "This changes the skill for everyone. If your wish is about all replies to you, reject it and send /feedback prefer followed by the wish.";
const LONGEST_QUOTED_ANSWER = 500;

/** The edit that a diff shows. */
type Proposal = Pick<
  Diffed,
  "skill" | "before" | "after" | "linked" | "edits" | "path" | "warning"
>;

/** Both versions of the repair's files, unless one is missing from `snapshots/`. */
export async function storedFiles(ctx: Ctx, repair: Repair): Promise<ChangedFile[] | undefined> {
  const files = [];
  for (const { file_path, ...versions } of filesOf(repair)) {
    const content = await readSnapshot(ctx, versions.before);
    const after = await readSnapshot(ctx, versions.after);
    if (content === undefined || after === undefined) return undefined;
    files.push({ ...(file_path && { file_path }), content, after });
  }
  return files;
}

export async function storedDiff(ctx: Ctx, repair: Repair): Promise<ChangeText | undefined> {
  const files = await storedFiles(ctx, repair);
  return files && changeText(repair.skill ?? "", files);
}

export function changeParts({ lead, diff }: ChangeText, voice: Voice): string[] {
  return [lead, ...quoted(diff, voice, "diff")];
}

function heedsReactions({ host }: Ctx, voice: Voice, { origin }: Repair): boolean {
  const knowsWho = host.has("reactors") || origin.chat_id === origin.user_id;
  return voice === "send" && host.has("gateway_platform_event") && knowsWho;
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

async function putToRequester(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  next: Extract<Next, { state: "awaiting-approval" | "offered" }>,
  messages: string[],
): Promise<string[]> {
  if (voice === "send") {
    const diff = messages.map(() => null);
    await sendDiff(ctx, repair, { ...next, diff }, repair.origin, messages);
    return [];
  }
  if (isProposed(repair)) await notePrinted(ctx, repair);
  else await moveRepair(ctx, repair.id, { ...next, printed_in: chatKey(ctx.origin) });
  return messages;
}

/** Asks the requester whether to keep a standing preference, as no skill is at fault. */
export function offerPreference(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  preference: string,
): Promise<string[]> {
  const text = offerText(repair, preference, heedsReactions(ctx, voice, repair));
  return putToRequester(ctx, voice, repair, { ...NO_DRAFT, state: "offered", preference }, [text]);
}

/** Puts a diff before the requester, and makes it the only one that can be approved. */
export async function askRequester(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  { skill, before, after, linked, edits, path, warning }: Proposal,
  diff: ChangeText,
  intro = `Repair ${repair.id}: a change to ${skillLabel(repair)}.`,
): Promise<string[]> {
  const { id, origin } = repair;
  const applies = await mayApprove(ctx, voice === "send" ? origin : ctx.origin);
  const hint = approvalHint(id, heedsReactions(ctx, voice, repair), applies);
  const messages = packMessages([
    intro,
    ...changeParts(diff, voice),
    warning ?? "",
    preferenceIn(repair.feedback ?? "") ? OR_PREFER : "",
    `${hint} To see its effect first: /feedback try ${id}`,
  ]);
  const draft = { skill, before, after, linked, edits, path, warning };
  return putToRequester(ctx, voice, repair, { state: "awaiting-approval", ...draft }, messages);
}

function messagesForOwner(
  repair: Repair,
  diff: ChangeText,
  voice: Voice,
  reactions: boolean,
): string[] {
  const { id, origin, feedback } = repair;
  const who = `User ${inlineText(origin.user_id ?? "unknown")} in ${inlineText(chatKey(origin))}`;
  const why = feedback ? ` What went wrong: ${inlineText(feedback, LONGEST_QUOTED_ANSWER)}` : "";
  return packMessages([
    `Repair ${id} needs your approval. ${who} asks for a change to ${skillLabel(repair)}.${why}`,
    ...changeParts(diff, voice),
    repair.warning ?? "",
    approvalHint(id, reactions),
  ]);
}

/** Sends a diff that a guest has approved to an owner's direct chat. */
export function askOwner(
  ctx: Ctx,
  repair: Diffed,
  owner_chat: Origin,
  diff: ChangeText,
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
  if (repair.state === "offered") return offerPreference(ctx, voice, repair, repair.preference);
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
