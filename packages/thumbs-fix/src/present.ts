import { packMessages } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import { plainText } from "./edits.ts";
import { moveTo, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { outboxKey, quoted, send, skillLabel, type Voice, withdrawMessages } from "./speak.ts";
import { changeRepair } from "./store.ts";

export const MOST_DIFF_MESSAGES = 5;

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

function approvalHint({ id }: Repair, reactions: boolean): string {
  const decide = reactions
    ? `React 👍 to apply it or 👎 to reject it, or use /feedback approve ${id} or /feedback reject ${id}.`
    : `Apply it with /feedback approve ${id}, or use /feedback reject ${id}.`;
  return `Nothing has changed yet. ${decide} To see its effect first: /feedback try ${id}`;
}

/**
 * Puts a diff before the requester, and makes it the only one that can be approved. `change` is
 * stored in the same step.
 */
export async function present(
  ctx: Ctx,
  voice: Voice,
  repair: Repair,
  diff: string,
  { intro, change }: { intro?: string; change?: Partial<Repair> } = {},
): Promise<string[]> {
  const reactions =
    voice === "send" &&
    ctx.host.has("gateway_platform_event") &&
    (ctx.host.has("reactors") || repair.origin.chat_id === repair.origin.user_id);
  const messages = packMessages([
    intro ?? `Repair ${repair.id}: a change to ${skillLabel(repair)}.`,
    ...quoted(diff, voice, "diff"),
    approvalHint(repair, reactions),
  ]);
  if (voice !== "send" && !change && repair.diff) {
    // A look from a terminal leaves the same diff in the chat as good as it was.
    await changeRepair(ctx, repair.id, (each) => {
      each.printed_in = chatKey(ctx.origin);
    });
    return messages;
  }
  await withdrawMessages(ctx, repair);
  const shown = await changeRepair(ctx, repair.id, (each) => {
    Object.assign(each, change);
    moveTo(each, "awaiting-approval");
    if (voice === "send") each.diff = messages.map(() => null);
    else each.printed_in = chatKey(ctx.origin);
  });
  if (voice !== "send") return messages;
  for (const [part, text] of messages.entries())
    await send(ctx, shown.origin, text, outboxKey(shown, part));
  return [];
}
