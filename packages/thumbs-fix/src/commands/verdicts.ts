import { setTimeout as sleep } from "node:timers/promises";
import { packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import { approve, reject, undo } from "../3-approval/decide.ts";
import { mayApprove } from "../3-approval/rights.ts";
import { changeParts, showOpenDiff, storedDiff } from "../3-approval/show-diff.ts";
import {
  diffChat,
  type InState,
  isApplied,
  isDelivered,
  isOpen,
  isProposed,
  isSameChat,
  isStaged,
  type Proposed,
} from "../repair/repair.ts";
import { exclusively, readRepair } from "../repair/store.ts";
import { type CommandCtx, describe, diffVoice, isOperator, replyVoice } from "./caller.ts";
import { chooseRepair } from "./choose-repair.ts";

const RECEIPT_WAIT_MS = 1500;
const RECEIPT_POLL_MS = 50;

/** Whether the open diff awaits the caller, as opposed to a guest who has passed it on. */
async function awaitsCaller(ctx: CommandCtx, repair: Proposed): Promise<boolean> {
  return repair.state !== "awaiting-owner" || mayApprove(ctx, ctx.origin);
}

export function showCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "show",
      isVerdict: true,
      fits: ({ edits, preference }) => edits.length > 0 || preference !== undefined,
      prefer: (repairs) => repairs.findLast(isProposed) ?? repairs.at(-1),
    });
    if (isProposed(repair) && (await awaitsCaller(ctx, repair)))
      return showOpenDiff(ctx, diffVoice(ctx, repair), repair);
    if (repair.preference) return [describe(ctx, repair)];
    const diff = await storedDiff(ctx, repair);
    if (diff === undefined) return [`Repair ${repair.id} has no stored diff.`];
    return packMessages([describe(ctx, repair), ...changeParts(diff, replyVoice(ctx))]);
  });
}

/**
 * Whether the caller had the whole diff before them. A quick command can overtake the host's
 * receipt for the diff, so that is awaited briefly, and the ids then tell which came first.
 */
async function hasSeenDiff(ctx: CommandCtx, repair: Proposed): Promise<boolean> {
  if (repair.printed_in === chatKey(ctx.origin)) return true;
  const chat = diffChat(repair);
  // A terminal may rely on a diff that went to an approver's chat, but not on one to a guest's.
  if (!isSameChat(chat, ctx.origin) && !(isOperator(ctx) && (await mayApprove(ctx, chat))))
    return false;
  const commandId = Number(ctx.origin.message_id);
  const follows = ({ diff }: Proposed): boolean => !(commandId < Number(diff?.at(-1)?.at(-1)));
  if (isDelivered(repair)) return follows(repair);
  if (!repair.diff || Number.isNaN(commandId)) return false;
  for (let waitedMs = 0; waitedMs < RECEIPT_WAIT_MS; waitedMs += RECEIPT_POLL_MS) {
    await sleep(RECEIPT_POLL_MS);
    const current = await readRepair(ctx, repair.id);
    if (isProposed(current) && isDelivered(current)) return follows(current);
  }
  return false;
}

export function approveCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "approve",
      isVerdict: true,
      fits: isProposed,
    });
    const mustSeeDiff = !isStaged(repair) && (await awaitsCaller(ctx, repair));
    if (!mustSeeDiff || (await hasSeenDiff(ctx, repair)))
      return [await approve(ctx, repair, ctx.origin)];
    const warning = `The whole diff of repair ${repair.id} has not reached you, so I did not apply it. Read it, then approve again.`;
    return [warning, ...(await showOpenDiff(ctx, diffVoice(ctx, repair), repair))];
  });
}

export function rejectCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => [
    await reject(
      ctx,
      await chooseRepair(ctx, word, { verb: "reject", isVerdict: true, fits: isOpen }),
      ctx.origin,
    ),
  ]);
}

export function undoCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const word = args.replace(/(?:^|\s)(?:--|—)?force$/i, "").trim();
  // A fix that is no longer in its skill comes last: it is rarely the one that is meant.
  const rank = ({ fix, applied_order }: InState<"applied">): number =>
    fix === "lost" ? -1 / applied_order : applied_order;
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "undo",
      isVerdict: true,
      fits: isApplied,
      prefer: (repairs) => repairs.toSorted((a, b) => rank(a) - rank(b)).at(-1),
    });
    return [await undo(ctx, repair, ctx.origin, word !== args)];
  });
}
