import { inlineText, packMessages } from "@hermes/plugin-sdk";
import { memoryOf } from "../repair/in-memory.ts";
import { isOpen, isStaged, wasApplied } from "../repair/repair.ts";
import { type CommandCtx, describe, listedRepairs } from "./caller.ts";
import { hasSkill } from "./choose-repair.ts";

const HISTORY_LINES = 30;

export async function listOpen(_: string, ctx: CommandCtx): Promise<string[]> {
  const open = (await listedRepairs(ctx)).filter((each) => isOpen(each) || isStaged(each));
  const lines = open.map((each) => describe(ctx, each));
  const none = "No repair is open. Start one with a 👎 or /feedback bad, or see /feedback help.";
  return [...(lines.length > 0 ? lines : [none]), ...memoryOf(ctx).importProblems];
}

export async function listHistory(skill: string, ctx: CommandCtx): Promise<string[]> {
  const repairs = (await listedRepairs(ctx)).filter((each) => !skill || hasSkill(each, skill));
  if (repairs.length === 0)
    return [skill ? "That skill has had no repairs here." : "There have been no repairs here."];
  const day = new Intl.DateTimeFormat("sv-SE", { timeZone: ctx.timeZone, dateStyle: "short" });
  const entries = repairs
    .slice(-HISTORY_LINES)
    .toReversed()
    .map((repair) => {
      const at = (wasApplied(repair) ? repair.applied_at : undefined) ?? repair.created_at;
      const when = at === undefined ? "imported" : day.format(at * 1000);
      const why =
        repair.feedback && repair.feedback !== repair.preference
          ? `\n${inlineText(repair.feedback, 100)}`
          : "";
      return `${describe(ctx, repair)} (${when})${why}`;
    });
  const older = repairs.length - entries.length;
  const more = older > 0 ? `${older} older ones are not shown; name a skill to see fewer. ` : "";
  return packMessages([...entries, `${more}For a diff: /feedback show followed by the id.`]);
}
