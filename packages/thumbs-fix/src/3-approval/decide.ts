import type { Origin } from "@hermes/plugin-sdk";
import { applyRepair, undoRepair } from "../4-write/apply-and-undo.ts";
import { stagedCommands, stagedText } from "../4-write/write-skill.ts";
import { skillLabel, withdrawMessages } from "../chat/messages.ts";
import {
  type Diffed,
  isRequester,
  isSameChat,
  isStaged,
  type Proposed,
  partsOf,
  type Repair,
} from "../repair/repair.ts";
import { changeRepair, moveRepair } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { tellRequester } from "./outcome.ts";
import { dropPreference, isSamePerson, keepPreference } from "./preferences.ts";
import { mayApprove, ownerAdvice, ownerChats, requireApprover } from "./rights.ts";
import { askOwner, noStoredDiff, storedDiff } from "./show-diff.ts";

// Every verdict on a repair passes through here, whether it came as a reaction or as a command.
// Each function checks the rights of the person `by`, and returns what to tell them.

function isOwnRepair(repair: Repair, by: Origin): boolean {
  const { platform, user_id } = repair.origin;
  if (isRequester(repair, by)) return true;
  // A terminal's repairs have no user, and belong to whoever sits at it.
  if (user_id === undefined) return !repair.reachable;
  return platform === by.platform && user_id === by.user_id;
}

/** Carries out a verdict, and tells the requester the outcome if it was someone else's. */
async function decide(
  ctx: Ctx,
  repair: Repair,
  by: Origin,
  act: () => Promise<string>,
): Promise<string> {
  const { platform, chat_id, thread_id, user_id } = by;
  await changeRepair(ctx, repair.id, (each) => {
    each.decided_by = isOwnRepair(repair, by)
      ? undefined
      : { platform, chat_id, thread_id, user_id };
  });
  const news = await act();
  await tellRequester(ctx, repair);
  return news;
}

async function passToOwner(ctx: Ctx, repair: Diffed, guest: Origin): Promise<string> {
  const { id } = repair;
  const chats = await ownerChats(ctx);
  const [chat] = chats;
  if (!chat) {
    return `Repair ${id} changes a shared skill, and I know no owner's chat to ask in, so nothing was changed. ${await ownerAdvice(ctx, guest)}\n\nIt stays open. An owner can also send /feedback approve ${id}, in a chat or a terminal.`;
  }
  const isWithOwner =
    repair.state === "awaiting-owner" &&
    !repair.error &&
    chats.some((each) => isSameChat(each, repair.owner_chat));
  if (isWithOwner) return `Repair ${id} is waiting for an owner. I will tell you how it ends.`;
  const diff = await storedDiff(ctx, repair);
  if (diff === undefined) return noStoredDiff(repair);
  await askOwner(ctx, repair, chat, diff);
  return `${skillLabel(repair)} is shared, so I sent repair ${id} and your answer to an owner for approval. I will tell you how it ends. To withdraw it: /feedback reject ${id}`;
}

/** For a person who has seen the whole diff. A guest's approval only passes it to an owner. */
export async function approve(ctx: Ctx, repair: Proposed, by: Origin): Promise<string> {
  if (repair.state === "offered") return keepPreference(ctx, repair, by);
  if (!(await mayApprove(ctx, by))) {
    if (isStaged(repair))
      return `Repair ${repair.id} is approved, and waits for the host's own approval.`;
    return passToOwner(ctx, repair, by);
  }
  if (repair.write && isStaged(repair)) return stagedText(repair, repair.write);
  return decide(ctx, repair, by, () => applyRepair(ctx, repair));
}

export async function reject(ctx: Ctx, repair: Repair, by: Origin): Promise<string> {
  if (!isOwnRepair(repair, by)) await requireApprover(ctx, by, "reject someone else's repair");
  return decide(ctx, repair, by, async () => {
    await withdrawMessages(ctx, repair);
    await moveRepair(ctx, repair.id, { state: "rejected" });
    const text = `Rejected repair ${repair.id}. Nothing was changed.`;
    if (!isStaged(repair)) return text;
    return `${text} Its write is still staged: discard that too, with ${stagedCommands("reject", partsOf(repair.write))}.`;
  });
}

export async function undo(ctx: Ctx, repair: Repair, by: Origin, force: boolean): Promise<string> {
  if (repair.preference) {
    if (!isSamePerson(repair, by)) await ctx.owners.require(by);
    return decide(ctx, repair, by, () => dropPreference(ctx, repair));
  }
  await requireApprover(ctx, by, `undo repair ${repair.id}`);
  if (repair.write && isStaged(repair)) return stagedText(repair, repair.write);
  return decide(ctx, repair, by, () => undoRepair(ctx, repair, force));
}
