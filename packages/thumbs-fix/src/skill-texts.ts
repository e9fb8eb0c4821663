import { plainText } from "./edits.ts";

export const DEMO_NAME = "weekly-report";

export const DEMO_SKILL = `---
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
export function copyName(skill: string): string {
  const bare = skill.toLowerCase().split(/[:/]/).at(-1) ?? "";
  return `my-${bare.replace(/[^a-z0-9._-]+/g, "-")}`.slice(0, 64);
}

/** The skill under a new name. Hermes allows a new skill's description only 60 characters. */
export function copyOf(original: string, content: string): string {
  const [, header = "", body = plainText(content)] =
    /^---[ \t]*\n([\s\S]*?)\n---[ \t]*\n([\s\S]*)$/.exec(plainText(content)) ?? [];
  const others = header.replace(/^(?:name|description):.*(?:\n(?:[ \t].*)?$)*\n?/gm, "").trimEnd();
  const description = JSON.stringify(`Use instead of ${original}`.slice(0, 60));
  const lines = [`name: ${copyName(original)}`, `description: ${description}`, others];
  return `---\n${lines.filter(Boolean).join("\n")}\n---\n${body}`;
}
