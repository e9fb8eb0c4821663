import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { PluginError, storageError } from "../errors.ts";
import type { Skill } from "../services/skills.ts";
import { writeFileAtomically } from "../storage/atomic-write.ts";
import { readSkillHeader } from "../text/skill-header.ts";

export const SKILL_FILE = "SKILL.md";
/** The folders of a skill that hold its linked files. */
export const LINKED_FOLDERS = ["references", "templates", "assets", "scripts"];
const DEEPEST = 8;
const NEVER_SEARCHED = ["venv", "node_modules", "site-packages", "__pycache__"];
const LARGEST_SKILL_BYTES = 1024 * 1024;

/** Reads a SKILL.md exactly: a BOM stays, and bytes that are not UTF-8 are refused, not replaced. */
export async function readSkillFile(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > LARGEST_SKILL_BYTES) {
      throw new PluginError("refused", `${path} is over 1 MB; move the bulk into linked files`);
    }
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  } catch (error) {
    if (error instanceof TypeError)
      throw new PluginError("refused", `${path} is not UTF-8; save it as UTF-8`);
    throw storageError("read", path, error);
  }
}

/** Overwrites the file that `path` leads to, keeping its mode and any link to it. */
export async function writeSkillFile(path: string, content: string): Promise<void> {
  const file = await realpath(path);
  await writeFileAtomically(file, content, { mode: (await stat(file)).mode & 0o777 });
}

/** A file in one of the skill's linked folders, unless it is missing or really lies elsewhere. */
export async function readLinkedFile(
  skill: Skill | undefined,
  filePath: string,
): Promise<Skill | undefined> {
  const parts = filePath.split(/[\\/]/);
  if (!skill?.path || !LINKED_FOLDERS.includes(parts[0] ?? "") || parts.includes(".."))
    return undefined;
  const folder = dirname(skill.path);
  const path = join(folder, filePath);
  const real = await realpath(path).catch(() => "");
  const isInside = real.startsWith((await realpath(folder)) + sep);
  if (!isInside || real === (await realpath(skill.path))) return undefined;
  return { ...skill, path, content: await readSkillFile(path) };
}

export function replaceOnce(content: string, old: string, text: string, name: string): string {
  const start = content.indexOf(old);
  if (start < 0 || content.includes(old, start + 1))
    throw new PluginError("refused", `the text to replace must occur exactly once in ${name}`);
  return content.slice(0, start) + text + content.slice(start + old.length);
}

async function findSkillFiles(folder: string, above: readonly string[] = []): Promise<string[]> {
  const real = await realpath(folder).catch(() => undefined);
  if (!real || above.includes(real) || above.length > DEEPEST) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const isSkill = above.length > 0 && entries.some(({ name }) => name === SKILL_FILE);
  const below = await Promise.all(
    entries
      .filter((entry) => entry.isDirectory() || entry.isSymbolicLink())
      .filter(({ name }) => !name.startsWith(".") && !NEVER_SEARCHED.includes(name))
      .filter(({ name }) => !(isSkill && LINKED_FOLDERS.includes(name)))
      .map(({ name }) => findSkillFiles(join(folder, name), [...above, real])),
  );
  return [...(isSkill ? [join(folder, SKILL_FILE)] : []), ...below.flat().sort()];
}

/** A skill's file, with the names that it has from its place. */
export interface SkillFile {
  path: string;
  folder: string;
  /** The folder with its categories, as in `office/notes`. */
  qualified: string;
}

/** Every skill below `root`, in order, through categories and symbolic links. */
export async function listSkillFiles(root: string): Promise<SkillFile[]> {
  return (await findSkillFiles(root)).map((path) => ({
    path,
    folder: basename(dirname(path)),
    qualified: relative(root, dirname(path)).replaceAll(sep, "/"),
  }));
}

export async function nameInHeader({ path }: SkillFile): Promise<string | undefined> {
  return readSkillHeader(await readSkillFile(path).catch(() => ""))?.name;
}

/** The skills that `name` means: by folder or `category/folder`, or failing that by header. */
export async function skillsCalled(
  files: readonly SkillFile[],
  name: string,
): Promise<SkillFile[]> {
  const placed = files.filter(
    ({ folder, qualified }) => folder === name || qualified === name.replace(":", "/"),
  );
  if (placed.length > 0) return placed;
  const declared = await Promise.all(files.map(nameInHeader));
  return files.filter((_, index) => declared[index] === name);
}
