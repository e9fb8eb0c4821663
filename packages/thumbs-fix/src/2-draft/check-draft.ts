import { basename, dirname } from "node:path";
import { readSkillHeader, type Skill } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { applyEdits, occurrences, plainText } from "../4-write/edits.ts";
import type { Edit } from "../repair/repair.ts";

const LONGEST_OLD_TEXT = 2000;
const LONGEST_NEW_TEXT = 20_000;
const SMALL_SKILL = 200;
const LARGEST_SHARE = 0.6;
const TARGET_KEYS = ["file", "file_path", "path", "skill", "skill_name", "name"];
/** What a reader of the diff would not see. Joiners stay, for emoji and Persian. */
const HIDDEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]|[\u{e0100}-\u{e01ef}]/gu;

// Loose, so that a draft that names some other file is noticed rather than misapplied.
export const draftSchema = z.looseObject({
  edits: z.array(z.looseObject({ old_string: z.string(), new_string: z.string() })).max(3),
});

export const DISCARDS = {
  unusable: "it was not the JSON that was asked for",
  "wrong-file": "it was for another file or skill",
  empty: "it did not say which text to replace",
  identical: "it changed nothing",
  "not-found": "the text to replace is not in the skill",
  ambiguous: "the text to replace is in the skill more than once",
  overlapping: "two of its edits overlap",
  "too-broad": "it replaced too much of the skill",
  "too-long": "its diff would take more than five messages",
  hidden: "it added characters that a diff cannot show",
  expanded: "it wrote this machine's path to the skill into the skill",
  renamed: "it changed the skill's name or broke its header",
} as const;

export type Discard = keyof typeof DISCARDS;
export type Checked = { edits: Edit[]; after: string } | { discard: Discard };

function namesAnotherFile(part: Record<string, unknown>, { name, path }: Skill): boolean {
  const own = [name, path, "SKILL.md", `${name}/SKILL.md`, basename(dirname(path)), ""];
  return TARGET_KEYS.some((key) => typeof part[key] === "string" && !own.includes(part[key]));
}

function faultOf(
  { old_string, new_string }: Edit,
  plain: string,
  skill: Skill,
): Discard | undefined {
  if (old_string === "") return "empty";
  if (old_string === new_string) return "identical";
  const places = occurrences(plain, old_string, 2).length;
  if (places !== 1) return places === 0 ? "not-found" : "ambiguous";
  if (old_string.length > LONGEST_OLD_TEXT) return "too-broad";
  if (new_string.length > LONGEST_NEW_TEXT) return "too-long";
  const hidden = (text: string): number => text.match(HIDDEN)?.length ?? 0;
  if (hidden(new_string) > hidden(old_string) || /\p{Cs}/u.test(old_string)) return "hidden";
  const folder = dirname(skill.path);
  const expanded = folder.length > 1 && new_string.includes(folder) && !plain.includes(folder);
  return expanded ? "expanded" : undefined;
}

/** Checks the model's draft against the skill. No edits means that the skill is not at fault. */
export function checkDraft(draft: z.infer<typeof draftSchema>, skill: Skill): Checked {
  if ([draft, ...draft.edits].some((part) => namesAnotherFile(part, skill)))
    return { discard: "wrong-file" };
  const plain = plainText(skill.content);
  const edits = draft.edits
    .map((edit) => ({
      old_string: plainText(edit.old_string),
      new_string: plainText(edit.new_string),
    }))
    .filter(({ old_string, new_string }) => old_string !== "" || new_string !== "");
  const discard = edits.map((edit) => faultOf(edit, plain, skill)).find(Boolean);
  if (discard) return { discard };
  const replaced = edits.reduce((sum, { old_string }) => sum + old_string.length, 0);
  if (plain.length >= SMALL_SKILL && replaced > plain.length * LARGEST_SHARE)
    return { discard: "too-broad" };
  const after = applyEdits(skill.content, edits);
  if (after === undefined) return { discard: "overlapping" };
  if (edits.length > 0 && plainText(after) === plain) return { discard: "identical" };
  const name = readSkillHeader(plain)?.name;
  if (name && readSkillHeader(after)?.name !== name) return { discard: "renamed" };
  return { edits, after };
}
