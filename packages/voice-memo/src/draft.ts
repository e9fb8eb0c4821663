import { cutText, singleLine } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import type { Preset } from "./presets.ts";
import { fold } from "./trigger.ts";

const LONGEST_REPLY_CHARS = 50_000;
const LONGEST_LINE_CHARS = 2000;
const LONGEST_TITLE_CHARS = 100;
const MOST_BULLETS = 100;

/** The fields that the model fills. A section that it left out is not listed. */
export const draftSchema = z.object({
  title: z.string(),
  sections: z.array(z.object({ name: z.string(), bullets: z.array(z.string()) })),
});

export type Draft = z.infer<typeof draftSchema>;

export const NO_DRAFT: Draft = { title: "", sections: [] };

const HEADING = /^(#{1,6}) (.+)$/;
const BULLET = /^(?:[-*•]|\d{1,3}[.)])(?: (?:\[[ x]\] ?)?|$)/;
const ITEM = /^(?:\*\*)?([^:：*]{1,80})(?:\*\*)? ?[:：](?:\*\*)? ?(.*)$/;

const bare = (name: string): string => fold(name).replace(/[*:]/g, "").trim();
const named = (names: readonly string[], text: string): string | undefined =>
  names.find((name) => bare(name) === bare(text));

/** Reads `**Topic**: rent` as one of the preset's items. */
export function readItem(
  bullet: string,
  preset: Preset,
): { label: string; value: string } | undefined {
  const [, written = "", value = ""] = bullet.match(ITEM) ?? [];
  const label = named(preset.items, written);
  return label === undefined ? undefined : { label, value: value.trim() };
}

/** Whether a reply is a title, headings and bullets, with no word to the user. */
export function isOnlyOutline(reply: string): boolean {
  const lines = reply.split("\n").map((line) => line.trim());
  const isOutline = (line: string): boolean => !line || HEADING.test(line) || BULLET.test(line);
  return reply.trimStart().startsWith("# ") && lines.every(isOutline);
}

/** Picks the fields out of the model's Markdown. Without a known section it is no draft. */
export function parseDraft(reply: string, preset: Preset): Draft | undefined {
  const draft: Draft = { title: "", sections: [] };
  const drafted = preset.sections.slice(0, -1);
  let bullets: string[] | undefined;
  for (const raw of reply.slice(0, LONGEST_REPLY_CHARS).split("\n")) {
    const line = cutText(singleLine(raw), LONGEST_LINE_CHARS, "…");
    const [, level, heading] = line.match(HEADING) ?? [];
    const name = named(drafted, heading ?? (line.startsWith("**") ? line : ""));
    if (name !== undefined) {
      bullets = draft.sections.find((section) => section.name === name)?.bullets;
      if (!bullets) {
        bullets = [];
        draft.sections.push({ name, bullets });
      }
    } else if (heading !== undefined) {
      if (level === "#") draft.title ||= cutText(heading, LONGEST_TITLE_CHARS, "…");
      bullets = undefined;
    } else if (bullets && BULLET.test(line) && bullets.length < MOST_BULLETS) {
      const text = line.replace(BULLET, "");
      const continues = /^\s/.test(raw) && bullets.length > 0 && !readItem(text, preset);
      if (continues) {
        const parent = bullets.pop() ?? "";
        bullets.push(`${parent}${readItem(parent, preset)?.value === "" ? "" : ";"} ${text}`);
      } else if (text !== "") bullets.push(text);
    }
  }
  return draft.sections.length > 0 ? draft : undefined;
}
