import { inlineText, readSkillHeader } from "@hermes/plugin-sdk";
import { startAgain } from "../1-complaint/question.ts";
import { requireApprover } from "../3-approval/rights.ts";
import { plainText } from "../4-write/edits.ts";
import { viewSkill } from "../4-write/skill-files.ts";
import type { Repair } from "../repair/repair.ts";
import { exclusively } from "../repair/store.ts";
import { type CommandCtx, usage } from "./caller.ts";
import { chooseRepair } from "./choose-repair.ts";
import { continueRepair } from "./complaints.ts";

const DEMO_NAME = "weekly-report";

const DEMO_SKILL = `---
name: ${DEMO_NAME}
description: Use when asked for the weekly report.
---

# Weekly report

This is a sample skill for trying out repairs. Use only the data below.

| Day | Orders |
|---|---|
| 2 March 2026 | 14 |
| 4 March 2026 | 9 |
| 6 March 2026 | 21 |

1. Start with the title "Weekly report".
2. Give one line for each day, with its date and its orders.
3. Write every date as MM/DD/YYYY.
4. End with the total number of orders.
`;

/** The name for the user's own copy of a read-only skill. */
function copyName(skill: string): string {
  const bare = skill.toLowerCase().split(/[:/]/).at(-1) ?? "";
  return `my-${bare.replace(/[^a-z0-9._-]+/g, "-")}`.slice(0, 64);
}

/** The skill under a new name. Hermes allows a new skill's description only 60 characters. */
function copyOf(original: string, content: string): string {
  const { others, body = plainText(content) } = readSkillHeader(content) ?? {};
  const description = JSON.stringify(`Use instead of ${original}`.slice(0, 60));
  const lines = [`name: ${copyName(original)}`, `description: ${description}`, others];
  return `---\n${lines.filter(Boolean).join("\n")}\n---\n${body}`;
}

function stagedCreation(name: string, pendingId: string, next: string): string {
  return `The new skill ${inlineText(name)} is staged. Send ${inlineText(`/skills approve ${pendingId}`)}, then ${next}`;
}

export function copyCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  const choose = (): Promise<Repair> =>
    chooseRepair(ctx, args, {
      verb: "copy",
      fits: ({ state, skill }) => state === "failed" && skill !== undefined,
      prefer: (repairs) => repairs.at(-1),
    });
  return continueRepair(ctx, choose, async (repair, voice) => {
    const original = await viewSkill(ctx, repair.skill);
    if (!original.readOnly) throw usage(`That skill needs no copy: /feedback retry ${repair.id}`);
    const name = copyName(original.name);
    if (!(await ctx.skills.view(name))) {
      await requireApprover(ctx, ctx.origin, "create a copy");
      const outcome = await ctx.skills.create(name, copyOf(original.name, original.content));
      if (outcome.status === "staged")
        return {
          replies: [stagedCreation(name, outcome.pending_id, `/feedback copy ${repair.id}`)],
        };
    }
    const step = await startAgain(ctx, voice, repair, { skill: name, caveat: "chosen" });
    const news = `Your copy is ${inlineText(name)}, without the original's linked files. Ask the agent for it by that name.`;
    return { ...step, replies: [news, ...step.replies] };
  });
}

export function demoCommand(_: string, ctx: CommandCtx): Promise<string[]> {
  const complain = ctx.host.has("gateway_platform_event")
    ? "react 👎 to the reply (or send /feedback bad)"
    : "send /feedback bad";
  const steps = `ask for the weekly report, ${complain}, and say that you want dates as DD/MM/YYYY.`;
  return exclusively(ctx, async () => {
    const label = inlineText(DEMO_NAME);
    if (await ctx.skills.view(DEMO_NAME))
      return [
        `The skill ${label} exists already, and I left it as it is. To try a repair, ${steps}`,
      ];
    await requireApprover(ctx, ctx.origin, "create the sample skill");
    const outcome = await ctx.skills.create(DEMO_NAME, DEMO_SKILL);
    if (outcome.status === "staged") return [stagedCreation(DEMO_NAME, outcome.pending_id, steps)];
    return [`Created the sample skill ${label}. Now ${steps}`];
  });
}
