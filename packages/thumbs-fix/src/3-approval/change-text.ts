import { inlineText } from "@hermes/plugin-sdk";
import type { ChangedFile } from "../2-draft/check-draft.ts";
import { plainText } from "../4-write/edits.ts";

const MOST_LEADS = 3;
const LONGEST_SIDE = 60;
/** A change of more words than this has no short form, and is slow to compare. */
const MOST_CHANGED_WORDS = 200;

/** A change as people read it: a few words that fit a phone, and then the exact diff. */
export interface ChangeText {
  lead: string;
  diff: string;
}

type Swap = [old: string[], fresh: string[]];

function swapText([old, fresh]: Swap): string {
  let [from, to] = [old.join(" "), fresh.join(" ")];
  while (/[.,;:!?]$/.test(from) && from.at(-1) === to.at(-1))
    [from, to] = [from.slice(0, -1), to.slice(0, -1)];
  const [left, right] = [from, to].map((side) => inlineText(side, LONGEST_SIDE).slice(1, -1));
  if (left && right) return `\`${left} → ${right}\``;
  return right ? `Adds \`${right}\`` : left ? `Removes \`${left}\`` : "";
}

async function swapsIn({ content, after }: ChangedFile): Promise<Swap[]> {
  const { diffArrays } = await import("diff");
  const words = (text: string): string[] => plainText(text).match(/\S+/g) ?? [];
  const parts = diffArrays(words(content), words(after), { maxEditLength: MOST_CHANGED_WORDS });
  const swaps: Swap[] = [];
  let between: string[] | undefined;
  for (const { added, removed, value } of parts ?? []) {
    if (!added && !removed) {
      // One word that stays does not part the changes on its two sides.
      between = value.length === 1 && swaps.length > 0 ? value : undefined;
      continue;
    }
    if (!between) swaps.push([[], []]);
    for (const side of swaps.at(-1) ?? []) side.push(...(between ?? []));
    swaps.at(-1)?.[added ? 1 : 0].push(...value);
    between = [];
  }
  return swaps;
}

async function unifiedDiff(skill: string, file: ChangedFile): Promise<string> {
  const { structuredPatch } = await import("diff");
  const [before, after] = [plainText(file.content), plainText(file.after)];
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 2 });
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
  const path = `${skill}/${file.file_path ?? "SKILL.md"}`;
  return [`--- a/${path}`, `+++ b/${path}`, ...body].join("\n");
}

export async function changeText(
  skill: string,
  files: readonly ChangedFile[],
): Promise<ChangeText> {
  const swaps = (await Promise.all(files.map(swapsIn))).flat();
  const leads = [...new Set(swaps.map(swapText))].filter(Boolean);
  const more = leads.length > MOST_LEADS ? [`and ${leads.length - MOST_LEADS} more`] : [];
  const diffs = await Promise.all(files.map((file) => unifiedDiff(skill, file)));
  return { lead: [...leads.slice(0, MOST_LEADS), ...more].join("\n"), diff: diffs.join("\n") };
}
