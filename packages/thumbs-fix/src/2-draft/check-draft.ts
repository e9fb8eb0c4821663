import { basename, dirname } from "node:path";
import { readSkillHeader, type Skill } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { applyEdits, occurrences, plainText } from "../4-write/edits.ts";
import type { Edit } from "../repair/repair.ts";

const LONGEST_OLD_TEXT = 2000;
const LONGEST_NEW_TEXT = 20_000;
const MOST_EDITS = 8;
const SMALL_SKILL = 200;
const LARGEST_SHARE = 0.6;
const FILE_KEYS = ["file_path", "file", "path"];
const SKILL_KEYS = ["skill", "skill_name", "name"];
/** What a reader of the diff would not see. Joiners stay, for emoji and Persian. */
const HIDDEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]|[\u{e0100}-\u{e01ef}]/gu;

// Loose, so that a draft that names some other file is noticed rather than misapplied.
// Both keys are optional because a server that enforces a schema puts required keys first.
export const draftSchema = z.looseObject({
  why: z.string().nullish(),
  edits: z
    .array(z.looseObject({ old_string: z.string(), new_string: z.string() }))
    .max(MOST_EDITS)
    .optional(),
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
  unrelated: "it changed something that the complaint is not about",
  pasted: "it pasted the complaint into the skill",
} as const;

export type Discard = keyof typeof DISCARDS;

/** A text file of a skill. `file_path` is relative to the skill's folder, and absent for SKILL.md. */
export interface SkillFile {
  file_path?: string;
  content: string;
}

export type FileEdit = Edit & Pick<SkillFile, "file_path">;
/** `content` is the file as it was given, and `after` keeps its line endings and BOM. */
export type ChangedFile = SkillFile & { after: string };
export type Checked = { edits: FileEdit[]; files: ChangedFile[] } | { discard: Discard };

export type Answer = z.infer<typeof draftSchema>;
type Part = Record<string, unknown>;

function named(part: Part, keys: readonly string[]): string[] {
  return keys
    .map((key) => part[key])
    .filter((name) => typeof name === "string" && name !== "") as string[];
}

/** The file that an edit is for: the one it names, or else the first that holds its old text. */
function fileOf(
  edit: Edit & Part,
  answer: Answer,
  skill: Skill,
  files: readonly SkillFile[],
): SkillFile | undefined {
  const folder = dirname(skill.path);
  const ownNames = [skill.name, basename(folder)];
  const isCalled = (name: string, { file_path }: SkillFile): boolean =>
    (!file_path && ownNames.includes(name)) ||
    ["", "./", ...[...ownNames, folder].map((start) => `${start}/`)].some(
      (start) => name === start + (file_path ?? "SKILL.md"),
    );
  const skills = [answer, edit].flatMap((part) => named(part, SKILL_KEYS));
  if (!skills.every((name) => isCalled(name, skill))) return undefined;
  const own = named(edit, FILE_KEYS);
  const names = own.length > 0 ? own : named(answer, FILE_KEYS);
  const possible = files.filter((file) => names.every((name) => isCalled(name, file)));
  const old = plainText(edit.old_string);
  return possible.find(({ content }) => plainText(content).includes(old)) ?? possible[0];
}

function faultOf(
  { old_string, new_string }: Edit,
  plain: string,
  skill: Skill,
): Discard | undefined {
  if (old_string === "") return "empty";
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

function change(file: SkillFile, edits: readonly Edit[], skill: Skill): ChangedFile | Discard {
  const plain = plainText(file.content);
  const fault = edits.map((edit) => faultOf(edit, plain, skill)).find(Boolean);
  if (fault) return fault;
  const replaced = edits.reduce((sum, { old_string }) => sum + old_string.length, 0);
  if (plain.length >= SMALL_SKILL && replaced > plain.length * LARGEST_SHARE) return "too-broad";
  const after = applyEdits(file.content, edits);
  if (after === undefined) return "overlapping";
  if (plainText(after) === plain) return "identical";
  const name = file.file_path ? undefined : readSkillHeader(plain)?.name;
  return name && readSkillHeader(after)?.name !== name ? "renamed" : { ...file, after };
}

/** Checks that a draft can be made in these files. Repeated and idle edits are dropped. */
export function checkDraft(
  answer: Answer,
  skill: Skill,
  linked: readonly SkillFile[] = [],
): Checked {
  const files: SkillFile[] = [{ content: skill.content }, ...linked];
  const distinct = new Map<string, FileEdit>();
  for (const given of answer.edits ?? []) {
    const old_string = plainText(given.old_string);
    const new_string = plainText(given.new_string);
    if (old_string === new_string) continue;
    const file = fileOf(given, answer, skill, files);
    if (!file) return { discard: "wrong-file" };
    const edit = { old_string, new_string, ...(file.file_path && { file_path: file.file_path }) };
    distinct.set(JSON.stringify(edit), edit);
  }
  const edits = [...distinct.values()];
  if (edits.length === 0) return { discard: "identical" };
  const changed: ChangedFile[] = [];
  for (const file of files) {
    const own = edits.filter(({ file_path }) => file_path === file.file_path);
    if (own.length === 0) continue;
    const result = change(file, own, skill);
    if (typeof result === "string") return { discard: result };
    changed.push(result);
  }
  return { edits, files: changed };
}

export function isVisible(text: string): boolean {
  return text.match(HIDDEN) === null;
}
