import { readdir, realpath } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { PluginError, type Skill } from "@hermes/plugin-sdk";
import { readSkillFile } from "@hermes/plugin-sdk/host";

const SKILL_FILE = "SKILL.md";
const DEEPEST = 8;
const NEVER_SEARCHED = ["venv", "node_modules", "site-packages", "__pycache__"];
const LINKED_FILES = /^(?:references|templates|assets|scripts)$/;
/** What `skill_manage` accepts as a name. */
const MANAGEABLE = /^[a-z0-9][a-z0-9._-]*$/;

/** The folders that Hermes searches, in its order. */
export interface SkillFolders {
  project: string[];
  writable: string[];
}

async function skillFiles(folder: string, above: readonly string[] = []): Promise<string[]> {
  const real = await realpath(folder).catch(() => undefined);
  if (!real || above.includes(real) || above.length > DEEPEST) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const isSkill = above.length > 0 && entries.some(({ name }) => name === SKILL_FILE);
  const below = await Promise.all(
    entries
      .filter((entry) => entry.isDirectory() || entry.isSymbolicLink())
      .filter(({ name }) => !name.startsWith(".") && !NEVER_SEARCHED.includes(name))
      .filter(({ name }) => !(isSkill && LINKED_FILES.test(name)))
      .map(({ name }) => skillFiles(join(folder, name), [...above, real])),
  );
  return [...(isSkill ? [join(folder, SKILL_FILE)] : []), ...below.flat()];
}

async function declaredName(file: string): Promise<string | undefined> {
  const content = await readSkillFile(file).catch(() => "");
  const header = /^\ufeff?---[ \t]*\r?\n([\s\S]*?)\n---/.exec(content)?.[1] ?? "";
  const value = /^name:(.*)$/m.exec(header)?.[1]?.split(" #")[0];
  return value?.trim().replace(/^(["'])(.*)\1$/, "$2");
}

const folderName = (file: string): string => basename(dirname(file));

/**
 * Finds a skill by its folder's name, its path or the name in its header. The `name` in the result
 * is one under which `skill_manage` reaches this file and no other.
 */
export async function findSkill(
  { project, writable }: SkillFolders,
  name: string,
): Promise<Omit<Skill, "content"> | undefined> {
  const wanted = name.replace(":", "/");
  const searched: string[] = [];
  for (const root of [...project, ...writable]) {
    const files = await skillFiles(root);
    searched.push(...files);
    const pathOf = (file: string): string => relative(root, dirname(file)).replaceAll(sep, "/");
    let found = files.filter((file) => folderName(file) === name || pathOf(file) === wanted);
    if (found.length === 0) {
      const declared = await Promise.all(files.map(declaredName));
      found = files.filter((_, index) => declared[index] === name);
    }
    if (found.length > 1) {
      const paths = found.map(pathOf).sort().join(", ");
      throw new PluginError("refused", `several skills are called ${name} (${paths}); rename one`);
    }
    const [path] = found;
    if (!path) continue;
    const bearers = (own: string): number => searched.filter((f) => folderName(f) === own).length;
    let own = bearers(folderName(path)) === 1 ? folderName(path) : pathOf(path);
    if (!MANAGEABLE.test(folderName(path))) {
      const declared = await declaredName(path);
      if (declared && MANAGEABLE.test(declared) && bearers(declared) === 0) own = declared;
    }
    // A namesake that is searched earlier would get the write.
    const shadowed = own === folderName(path) && bearers(own) > 1;
    return { name: own, path, readOnly: shadowed || project.includes(root) };
  }
  return undefined;
}
