import { existsSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "../errors.ts";
import type { Skill, Skills, SkillWrite } from "../services/skills.ts";
import { writeFileAtomically } from "../storage/atomic-write.ts";
import { readSkillHeader } from "../text/skill-header.ts";
import {
  listSkillFiles,
  readLinkedFile,
  readSkillFile,
  replaceOnce,
  SKILL_FILE,
  skillsCalled,
  writeSkillFile,
} from "./skill-files.ts";

const SKILL_NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

function headerFault(name: string, content: string): string | undefined {
  const header = readSkillHeader(content);
  if (header?.name !== undefined && header.description !== undefined) return undefined;
  return `the header of ${name} must stand between --- lines and hold a name and a description`;
}

function checkHeader(name: string, content: string): void {
  const fault = headerFault(name, content);
  if (fault) throw new PluginError("refused", fault);
}

export type SkillLocation = Pick<Skill, "path" | "readOnly">;

export interface FolderSkills extends Skills {
  /** The names of all skills, shipped ones too. */
  list(): Promise<string[]>;
}

/**
 * A skills service over `<home>/skills/[<category>/]<name>/SKILL.md`, for hosts that have none.
 * `shipped` gives read-only skills by name. `locate` finds a host's own, which take precedence.
 */
export function folderSkills(
  home: string,
  shipped: Readonly<Record<string, string>> = {},
  locate?: (name: string) => Promise<SkillLocation | undefined>,
): FolderSkills {
  const root = join(home, "skills");

  async function view(name: string): Promise<Skill | undefined> {
    if (Object.hasOwn(shipped, name))
      return { name, path: "", content: shipped[name] ?? "", readOnly: true };
    const own = await locate?.(name);
    if (own)
      return {
        name,
        path: own.path,
        readOnly: own.readOnly,
        content: await readSkillFile(own.path),
      };
    // A skill outside any category is found without listing all the others.
    const direct = join(root, name, SKILL_FILE);
    const path =
      SKILL_NAME.test(name) && existsSync(direct)
        ? direct
        : (await skillsCalled(await listSkillFiles(root), name))[0]?.path;
    return path === undefined
      ? undefined
      : { name, path, content: await readSkillFile(path), readOnly: false };
  }

  async function rewrite(name: string, change: (content: string) => string): Promise<SkillWrite> {
    const skill = await view(name);
    if (!skill || skill.readOnly)
      throw new PluginError("refused", `there is no writable skill ${name} in ${root}`);
    const content = change(skill.content);
    checkHeader(name, content);
    await writeSkillFile(skill.path, content);
    return { status: "written" };
  }

  return {
    view,
    list: async () => [
      ...(await listSkillFiles(root)).map(({ folder }) => folder),
      ...Object.keys(shipped),
    ],
    async create(name, content) {
      if (!SKILL_NAME.test(name)) {
        throw new PluginError(
          "refused",
          "a skill's name is up to 64 lower-case letters, digits, dots and hyphens",
        );
      }
      if (await view(name)) throw new PluginError("refused", `the skill ${name} exists already`);
      checkHeader(name, content);
      await writeFileAtomically(join(root, name, SKILL_FILE), content, { mode: 0o644 });
      return { status: "written" };
    },
    patch: (name, { old_string, new_string }) =>
      rewrite(name, (content) => replaceOnce(content, old_string, new_string, name)),
    replace: (name, content) => rewrite(name, () => content),
    viewFile: async (name, filePath) => readLinkedFile(await view(name), filePath),
    async replaceFile(name, filePath, content) {
      const file = await readLinkedFile(await view(name), filePath);
      if (!file || file.readOnly)
        throw new PluginError("refused", `the skill ${name} has no writable file ${filePath}`);
      await writeSkillFile(file.path, content);
      return { status: "written" };
    },
    async refusal(name) {
      const skill = await view(name);
      return skill && headerFault(name, skill.content);
    },
    isPending: async () => false,
  };
}
