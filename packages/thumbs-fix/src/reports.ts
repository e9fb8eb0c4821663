import { inlineText, packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import { present, unifiedDiff } from "./present.ts";
import { isStaged, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { quoted, say, skillLabel, type Voice } from "./speak.ts";
import { readSnapshot } from "./store.ts";

const HISTORY_LINES = 30;

function status(repair: Repair): string {
  const { state, fix, error, write } = repair;
  const notes = [
    isStaged(repair) && (write?.kind === "undo" ? "undo staged" : "staged"),
    fix === "lost" && "since removed by another edit",
    fix === "replaced" && "since replaced",
    error,
  ];
  return [state, ...notes].filter(Boolean).join(", ");
}

/** One line about a repair. `withChat` is for a terminal, which sees every chat's. */
export function describe(repair: Repair, withChat: boolean): string {
  const skill = repair.skill ? skillLabel(repair) : "no skill chosen";
  const chat = withChat ? ` in ${inlineText(chatKey(repair.origin))}` : "";
  return `Repair ${repair.id}${chat}: ${skill}, ${status(repair)}`;
}

export function history(ctx: Ctx, repairs: readonly Repair[], withChat: boolean): string[] {
  const day = new Intl.DateTimeFormat("sv-SE", { timeZone: ctx.timeZone, dateStyle: "short" });
  const entries = repairs
    .slice(-HISTORY_LINES)
    .toReversed()
    .map((repair) => {
      const at = repair.applied_at ?? repair.created_at;
      const when = at === undefined ? "imported" : day.format(at * 1000);
      const why = repair.feedback ? `\n${inlineText(repair.feedback, 100)}` : "";
      return `${describe(repair, withChat)} (${when})${why}`;
    });
  const older = repairs.length - entries.length;
  const more = older > 0 ? `${older} older ones are not shown; name a skill to see fewer. ` : "";
  return packMessages([...entries, `${more}For a diff: /feedback show followed by the id.`]);
}

/** Shows a repair's diff. If it awaits approval, this becomes the diff to approve. */
export async function showDiff(ctx: Ctx, voice: Voice, repair: Repair): Promise<string[]> {
  const { id, state, skill = "" } = repair;
  const before = await readSnapshot(ctx, repair.before);
  const after = await readSnapshot(ctx, repair.after);
  if (before === undefined || after === undefined) {
    const hint = state === "awaiting-approval" ? ` For a fresh one: /feedback retry ${id}` : "";
    return say(ctx, voice, repair.origin, `Repair ${id} has no stored diff.${hint}`);
  }
  const diff = await unifiedDiff(skill, before, after);
  if (state === "awaiting-approval") return present(ctx, voice, repair, diff);
  return packMessages([describe(repair, false), ...quoted(diff, voice, "diff")]);
}
