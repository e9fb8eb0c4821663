import { cutText, errorMessage, inlineText, PluginError, packMessages } from "@hermes/plugin-sdk";
import { commandSeconds } from "../2-draft/draft.ts";
import { isSamePerson } from "../3-approval/preferences.ts";
import { noStoredDiff, storedFiles } from "../3-approval/show-diff.ts";
import { viewSkill } from "../4-write/skill-files.ts";
import { checkCases } from "../6-cases/checks.ts";
import { patternIn } from "../6-cases/grade.ts";
import { casesOf, caseText, keepCase, removeCase } from "../6-cases/kept-cases.ts";
import { promptfooFile } from "../6-cases/promptfoo.ts";
import {
  allowance,
  answerWith,
  filesNow,
  graded,
  verdictText,
  withVersions,
} from "../6-cases/run-case.ts";
import { isPrivateChat, quoted, send, skillLabel } from "../chat/messages.ts";
import { LONGEST_EXCHANGE, memoryOf } from "../repair/in-memory.ts";
import {
  type Case,
  inChat,
  isApplied,
  isProposed,
  isSameChat,
  LONGEST_ANSWER,
  linkedPaths,
  type Repair,
} from "../repair/repair.ts";
import { changeBook, exclusively } from "../repair/store.ts";
import { type CommandCtx, isOperator, replyVoice, seesAll, usage, voiceFor } from "./caller.ts";
import { chooseRepair, idAndRest } from "./choose-repair.ts";

export const NO_CASES = "No case is kept. After a repair is applied: /feedback keep";

/** An owner's are all, and a guest's their own. A group is not shown other chats' requests. */
async function visibleCases(ctx: CommandCtx, skill = ""): Promise<Case[]> {
  const isOwner = await seesAll(ctx);
  const isPrivate = isOperator(ctx) || (await isPrivateChat(ctx, ctx.origin));
  return (await casesOf(ctx, skill)).filter(
    (each) =>
      (isOwner || isSamePerson(each, ctx.origin)) &&
      (isPrivate || isSameChat(each.origin, ctx.origin)),
  );
}

async function requireCases(ctx: CommandCtx, skill: string): Promise<Case[]> {
  const cases = await visibleCases(ctx, skill);
  if (cases.length > 0) return cases;
  throw usage(skill ? `You have no case of ${inlineText(skill)} here: /feedback cases` : NO_CASES);
}

export function keepCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const [word, rest] = idAndRest(args);
  const [, words = rest, given] = /^(.*?)(?:^|\s)request:(.*)$/is.exec(rest) ?? [];
  return exclusively(ctx, async () => {
    const repair = await chooseRepair(ctx, word, {
      verb: "keep",
      nothing: "no applied repair of a skill to keep a case for",
      fits: (each) => isApplied(each) && !each.preference,
      prefer: (repairs) => repairs.at(-1),
    });
    const { id, origin, reachable, skill = "" } = repair;
    const earlier = (await casesOf(ctx, skill)).find((each) => each.id === id);
    if (!isSamePerson(repair, ctx.origin))
      throw usage(`A case stores a request, so only the user of repair ${id} can keep one.`);
    const request =
      given?.trim() || earlier?.request || memoryOf(ctx).exchangeOfRepair.get(id)?.request;
    if (!request)
      throw usage(`I no longer have the request. Add it: /feedback keep ${id} request: …`);
    const check = words.trim() || earlier?.check || repair.feedback;
    if (!check) throw usage(`Say what a good answer does: /feedback keep ${id} followed by that.`);
    if (check.length > LONGEST_ANSWER && check !== repair.feedback)
      throw usage(`A check has up to ${LONGEST_ANSWER} characters. Shorten it.`);
    try {
      patternIn(check);
    } catch (error) {
      throw usage(
        `That pattern is not valid, so nothing was kept: ${inlineText(errorMessage(error))}`,
      );
    }
    const { path } = await viewSkill(ctx, skill);
    const files = linkedPaths(repair);
    const text = { check, request: cutText(request, LONGEST_EXCHANGE) };
    const kept = { id, origin, reachable, skill, path, files, ...text };
    await keepCase(ctx, kept);
    return [
      `Kept. ${caseText(kept)}`,
      `An owner can see it. Your model runs it on /feedback check${ctx.settings.check_drafts ? ", and for each new draft of that skill" : ""}. For another check: /feedback keep ${id} followed by words, ${inlineText("/pattern/")} or ${inlineText("not /pattern/")}. To delete it: /feedback forget ${id}`,
    ];
  });
}

export async function casesCommand(skill: string, ctx: CommandCtx): Promise<string[]> {
  const cases = await requireCases(ctx, skill);
  return [...cases.map(caseText), "To delete one: /feedback forget followed by the id."];
}

export async function forgetCommand(word: string, ctx: CommandCtx): Promise<string[]> {
  const found = (await visibleCases(ctx)).find(({ id }) => `${id}` === word.replace(/^#/, ""));
  if (!found) throw usage("Give the id of one of your cases. See /feedback cases.");
  await changeBook(ctx, (book) => removeCase(book, found.id));
  return [`Deleted case ${found.id}, with its request.`];
}

export async function exportCommand(skill: string, ctx: CommandCtx): Promise<string[]> {
  const cases = await requireCases(ctx, skill);
  if (ctx.format !== "chat") return [await promptfooFile(ctx, cases)];
  const line = inlineText("hermes-plugins thumbs-fix export > promptfooconfig.json");
  return [`A promptfoo file is too long for a chat. In a terminal: ${line}`];
}

export async function checkCommand(skill: string, ctx: CommandCtx): Promise<string[]> {
  const cases = await requireCases(ctx, skill);
  const voice = voiceFor(ctx);
  const run = async (): Promise<string[]> => {
    const results: string[] = [];
    const seconds = allowance(ctx, commandSeconds(ctx, voice));
    await checkCases(ctx, cases, seconds, (text) => results.push(text));
    return results;
  };
  if (voice !== "send") return run();
  // A slow model would outlast the host's wait for a command's reply.
  ctx.background(async () => {
    for (const text of packMessages(await run())) await send(ctx, ctx.origin, text);
  });
  return [`Checking ${cases.length === 1 ? "1 case" : `${cases.length} cases`}…`];
}

export async function tryCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const [word, given] = idAndRest(args);
  const repair = await chooseRepair(ctx, word, {
    verb: "try",
    isVerdict: true,
    fits: (each: Repair) => !each.preference && (isProposed(each) || isApplied(each)),
    prefer(repairs) {
      const open = repairs.filter(isProposed);
      return open.length > 1 ? undefined : (open[0] ?? repairs.at(-1));
    },
  });
  const { id, skill = "" } = repair;
  const kept = (await visibleCases(ctx)).find((each) => each.id === id);
  // What a guest asked the agent is not shown to an owner in another chat.
  const mayRecall = isOperator(ctx) || inChat(repair, ctx.origin);
  const request =
    given || kept?.request || (mayRecall && memoryOf(ctx).exchangeOfRepair.get(id)?.request);
  if (!request)
    throw usage(
      `I do not have the request, which is only ever held in memory until you keep a case. Add it: /feedback try ${id} followed by the request.`,
    );
  const changed = await storedFiles(ctx, repair);
  if (!changed) throw usage(noStoredDiff(repair));
  const files = await filesNow(ctx, { skill, files: linkedPaths(repair) });
  const edited = changed.map((file) => ({ ...file, content: file.after }));
  const voice = replyVoice(ctx);
  const seconds = allowance(ctx, commandSeconds(ctx, voice));
  const asked = cutText(request, LONGEST_EXCHANGE);
  // What matters most comes first, in case time runs out.
  const after = await answerWith(ctx, withVersions(files, edited), asked, seconds);
  if (after.answer === undefined)
    throw new PluginError("unavailable", `the model gave no answer: ${after.error}`);
  const before = await answerWith(ctx, withVersions(files, changed), asked, seconds);
  const check = kept?.check ?? repair.feedback ?? "";
  const report = async (when: string, outcome: typeof after): Promise<string[]> => {
    if (outcome.answer === undefined) return [`${when}, there is no answer: ${outcome.error}`];
    const verdict = check && `That ${verdictText(await graded(ctx, outcome, check, seconds))}.`;
    return [`${when}, the model answers:`, ...quoted(outcome.answer, voice), verdict];
  };
  const afterLines = await report("After it", after);
  return [
    `Trying ${skillLabel(repair)} without tools.${check && ` Check: ${inlineText(check)}`}`,
    ...(await report("Before the edit", before)),
    ...afterLines,
    isProposed(repair) ? `The skill is unchanged. To apply the edit: /feedback approve ${id}` : "",
  ];
}
