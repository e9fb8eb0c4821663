import { setTimeout as sleep } from "node:timers/promises";
import { cutText, packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import {
  type CommandCtx,
  chooseRepair,
  hasSkill,
  isOperator,
  replyVoice,
  usage,
  visibleRepairs,
  voiceFor,
} from "./caller.ts";
import { approve, reject, undo } from "./decide.ts";
import { modelSeconds } from "./draft.ts";
import { catchUpIfNeeded } from "./follow.ts";
import { LONGEST_EXCHANGE, memoryOf } from "./memory.ts";
import { trialRequest } from "./prompts.ts";
import { editable, isDelivered, isOpen, isRequester, isStaged, type Repair } from "./repair.ts";
import { describe, history, showDiff } from "./reports.ts";
import { quoted, skillLabel } from "./speak.ts";
import { bad, chooseSkill, copy, demo, idAndRest, retry } from "./start-commands.ts";
import { changeBook, exclusively, readRepair, readRepairs, readSnapshot } from "./store.ts";

const RECEIPT_WAIT_MS = 1500;
const RECEIPT_POLL_MS = 50;

const HELP = [
  "/feedback list: the open repairs",
  "/feedback bad [what was wrong]: repair the skill behind the last reply",
  "/feedback skill [id] name: choose the skill to repair",
  "/feedback show [id]: a repair's diff",
  "/feedback try [id] [request]: the model's answer with the edited skill",
  "/feedback approve [id or skill]: apply a diff",
  "/feedback reject [id or skill]: close a repair",
  "/feedback retry [id] [what was wrong]: draft again",
  "/feedback undo [id or skill] [force]: take a repair back",
  "/feedback history [skill]: past repairs",
  "/feedback copy [id]: repair your own copy of a read-only skill",
  "/feedback demo: create a sample skill to try this on",
].join("\n");

const awaitsApproval = ({ state }: Repair): boolean => state === "awaiting-approval";

async function list(_: string, ctx: CommandCtx): Promise<string[]> {
  const open = (await visibleRepairs(ctx)).filter((each) => isOpen(each) || isStaged(each));
  const lines = open.map((each) => describe(each, isOperator(ctx)));
  const none = "No repair is open. Start one with a 👎 or /feedback bad, or see /feedback help.";
  return [...(lines.length > 0 ? lines : [none]), ...memoryOf(ctx).importProblems];
}

async function showHistory(skill: string, ctx: CommandCtx): Promise<string[]> {
  const repairs = (await visibleRepairs(ctx)).filter((each) => !skill || hasSkill(each, skill));
  if (repairs.length > 0) return history(ctx, repairs, isOperator(ctx));
  return [skill ? "That skill has had no repairs here." : "There have been no repairs here."];
}

function show(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "show",
      fits: ({ edits }) => edits.length > 0,
      prefer: (repairs) => repairs.findLast(awaitsApproval) ?? repairs.at(-1),
    });
    return showDiff(ctx, awaitsApproval(repair) ? voiceFor(ctx, repair) : replyVoice(ctx), repair);
  });
}

/**
 * Whether the caller had the whole diff before them. A quick command can overtake the host's
 * receipt for the diff, so that is awaited briefly, and the ids then tell which came first.
 */
async function hasSeenDiff(ctx: CommandCtx, repair: Repair): Promise<boolean> {
  if (repair.printed_in === chatKey(ctx.origin)) return true;
  const commandId = Number(ctx.origin.message_id);
  const follows = ({ diff }: Repair): boolean => !(commandId < Number(diff?.at(-1)?.at(-1)));
  if (isDelivered(repair)) return follows(repair);
  if (!repair.diff || Number.isNaN(commandId)) return false;
  for (let waitedMs = 0; waitedMs < RECEIPT_WAIT_MS; waitedMs += RECEIPT_POLL_MS) {
    await sleep(RECEIPT_POLL_MS);
    const current = await readRepair(ctx, repair.id);
    if (isDelivered(current)) return follows(current);
  }
  return false;
}

function approveCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, { verb: "approve", fits: awaitsApproval });
    if (isStaged(repair) || (await hasSeenDiff(ctx, repair))) return [await approve(ctx, repair)];
    const warning = `The whole diff of repair ${repair.id} has not reached you, so I did not apply it. Read it, then approve again.`;
    return [warning, ...(await showDiff(ctx, voiceFor(ctx, repair), repair))];
  });
}

function rejectCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  return exclusively(ctx, async () => [
    await reject(ctx, await chooseRepair(ctx, word, { verb: "reject", fits: isOpen })),
  ]);
}

function undoCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const word = args.replace(/(?:^|\s)(?:--|—)?force$/i, "").trim();
  // A fix that is no longer in its skill comes last: it is rarely the one that is meant.
  const rank = ({ fix, applied_order = 0 }: Repair): number =>
    fix === "lost" ? -1 / applied_order : applied_order;
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "undo",
      fits: ({ state }) => state === "applied",
      prefer: (repairs) => repairs.toSorted((a, b) => rank(a) - rank(b)).at(-1),
    });
    return [await undo(ctx, repair, word !== args)];
  });
}

async function tryOut(args: string, ctx: CommandCtx): Promise<string[]> {
  const [word, given] = idAndRest(args);
  const repair = await chooseRepair(ctx, word, { verb: "try", fits: awaitsApproval });
  const { id } = repair;
  const request = given || memoryOf(ctx).exchangeOfRepair.get(id)?.request;
  if (!request)
    throw usage(
      `I do not have the request, which is only ever held in memory. Add it: /feedback try ${id} followed by the request.`,
    );
  const edited = await readSnapshot(ctx, repair.after);
  if (edited === undefined) throw usage(`Repair ${id} has no stored diff: /feedback retry ${id}`);
  const answer = await ctx.model.text({
    ...trialRequest(edited, cutText(request, LONGEST_EXCHANGE)),
    timeoutSeconds: modelSeconds(ctx, replyVoice(ctx)),
  });
  return [
    `With the edited ${skillLabel(repair)}, and without tools, the model answers:`,
    ...quoted(cutText(answer.trim(), LONGEST_EXCHANGE, "…"), replyVoice(ctx)),
    `The skill is unchanged. To apply the edit: /feedback approve ${id}`,
  ];
}

const SUBCOMMANDS = new Map<string, (args: string, ctx: CommandCtx) => Promise<string[]>>([
  ["", list],
  ["list", list],
  ["bad", bad],
  ["skill", chooseSkill],
  ["show", show],
  ["try", tryOut],
  ["approve", approveCommand],
  ["reject", rejectCommand],
  ["retry", retry],
  ["undo", undoCommand],
  ["history", showHistory],
  ["copy", copy],
  ["demo", demo],
  ["help", async () => [HELP]],
]);

/** News that could not be sent, because its conversation has no chat to send to. */
async function takeUnread(ctx: CommandCtx): Promise<string[]> {
  const waits = (each: Repair): boolean =>
    each.unread !== undefined && (isOperator(ctx) || isRequester(each, ctx.origin));
  if (!(await readRepairs(ctx)).some(waits)) return [];
  return changeBook(ctx, (book) =>
    book.repairs.filter(waits).map((each) => {
      const { unread = "" } = each;
      editable(book, each).unread = undefined;
      return unread;
    }),
  );
}

export async function feedback(line: string, ctx: CommandCtx): Promise<string[]> {
  const [word = ""] = line.trim().split(/\s/, 1);
  const run = SUBCOMMANDS.get(word.toLowerCase());
  if (!run) throw usage(`Use one of these:\n${HELP}`);
  await catchUpIfNeeded(ctx);
  const replies = await run(line.trim().slice(word.length).trim(), ctx);
  return packMessages([...(await takeUnread(ctx)), ...replies]);
}
