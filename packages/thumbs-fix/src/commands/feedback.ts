import { packMessages } from "@hermes/plugin-sdk";
import { catchUpIfNeeded } from "../5-upkeep/catch-up.ts";
import { isRequester, type Repair } from "../repair/repair.ts";
import { changeBook, editable, readRepairs } from "../repair/store.ts";
import { type CommandCtx, isOperator, usage } from "./caller.ts";
import {
  casesCommand,
  checkCommand,
  exportCommand,
  forgetCommand,
  keepCommand,
  tryCommand,
} from "./cases.ts";
import { badCommand, retryCommand, skillCommand } from "./complaints.ts";
import { listHistory, listOpen } from "./listings.ts";
import { copyCommand, demoCommand } from "./new-skills.ts";
import { preferCommand } from "./preferences.ts";
import { approveCommand, rejectCommand, showCommand, undoCommand } from "./verdicts.ts";

const HELP = [
  "/feedback list: the open repairs",
  "/feedback bad [what was wrong]: repair the skill behind the last reply",
  "/feedback skill [id] name: choose the skill to repair",
  "/feedback show [id]: a repair's diff",
  "/feedback try [id] [request]: the model's answer before and after the edit",
  "/feedback approve [id or skill]: apply a diff, or as a guest pass it to an owner",
  "/feedback reject [id or skill]: close a repair",
  "/feedback retry [id] [what was wrong]: draft again",
  "/feedback undo [id or skill] [force]: take a repair back",
  "/feedback history [skill]: past repairs",
  "/feedback prefer [wish]: keep a standing preference, or list yours",
  "/feedback keep [id] [check]: keep an applied repair's request as a test case",
  "/feedback check [skill]: run the kept cases",
  "/feedback cases [skill]: list them",
  "/feedback forget id: delete one",
  "/feedback export [skill]: the cases as a promptfoo file",
  "/feedback copy [id]: repair your own copy of a read-only skill",
  "/feedback demo: create a sample skill to try this on",
].join("\n");

const SUBCOMMANDS = new Map<string, (args: string, ctx: CommandCtx) => Promise<string[]>>([
  ["", listOpen],
  ["list", listOpen],
  ["bad", badCommand],
  ["skill", skillCommand],
  ["show", showCommand],
  ["try", tryCommand],
  ["approve", approveCommand],
  ["reject", rejectCommand],
  ["retry", retryCommand],
  ["undo", undoCommand],
  ["history", listHistory],
  ["prefer", preferCommand],
  ["keep", keepCommand],
  ["check", checkCommand],
  ["cases", casesCommand],
  ["forget", forgetCommand],
  ["export", exportCommand],
  ["copy", copyCommand],
  ["demo", demoCommand],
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

export async function feedbackCommand(line: string, ctx: CommandCtx): Promise<string[]> {
  const [word = ""] = line.trim().split(/\s/, 1);
  const run = SUBCOMMANDS.get(word.toLowerCase());
  if (!run) throw usage(`Use one of these:\n${HELP}`);
  await catchUpIfNeeded(ctx);
  const replies = await run(line.trim().slice(word.length).trim(), ctx);
  return packMessages([...(await takeUnread(ctx)), ...replies]);
}
