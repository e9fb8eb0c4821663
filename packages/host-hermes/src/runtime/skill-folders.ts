import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PluginError, type Skill } from "@hermes/plugin-sdk";
import { listSkillFiles, nameInHeader, skillsCalled } from "@hermes/plugin-sdk/internal";

/** What `skill_manage` accepts as a name. */
const MANAGEABLE = /^[a-z0-9][a-z0-9._-]*$/;

/** The folders that Hermes searches, in its order. */
export interface SkillFolders {
  project: string[];
  writable: string[];
}

/**
 * The name under which `skill_manage` reaches a skill. Unlike `skill_view`, it does not look into
 * a folder that is a symbolic link, so it may know the skill only from where it really lies.
 */
export async function manageableName(
  writable: readonly string[],
  skill: Pick<Skill, "name" | "path">,
): Promise<string | undefined> {
  const real = await realpath(dirname(skill.path));
  const passed: string[] = [];
  for (const root of writable) {
    const realRoot = await realpath(root).catch(() => root);
    for (const { path, folder, qualified } of await listSkillFiles(root)) {
      const place = await realpath(dirname(path)).catch(() => "");
      if (place !== join(realRoot, qualified)) continue;
      if (path === skill.path) return skill.name;
      if (place === real) return passed.includes(folder) ? undefined : folder;
      passed.push(folder);
    }
  }
  return undefined;
}

/**
 * Finds a skill by its folder's name, its path or the name in its header. The `name` in the result
 * is one under which `skill_manage` reaches this file and no other.
 */
export async function findSkill(
  { project, writable }: SkillFolders,
  name: string,
): Promise<Omit<Skill, "content"> | undefined> {
  const searched: string[] = [];
  for (const root of [...project, ...writable]) {
    const files = await listSkillFiles(root);
    searched.push(...files.map(({ folder }) => folder));
    const found = await skillsCalled(files, name);
    if (found.length > 1) {
      const paths = found
        .map(({ qualified }) => qualified)
        .sort()
        .join(", ");
      throw new PluginError("refused", `several skills are called ${name} (${paths}); rename one`);
    }
    const [file] = found;
    if (!file) continue;
    const { path, folder, qualified } = file;
    const bearers = (own: string): number => searched.filter((each) => each === own).length;
    let own = bearers(folder) === 1 ? folder : qualified;
    if (!MANAGEABLE.test(folder)) {
      const declared = await nameInHeader(file);
      if (declared && MANAGEABLE.test(declared) && bearers(declared) === 0) own = declared;
    }
    // A namesake that is searched earlier would get the write.
    const shadowed = own === folder && bearers(own) > 1;
    return { name: own, path, readOnly: shadowed || project.includes(root) };
  }
  return undefined;
}
