import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { PluginError } from "../errors.ts";
import type { Skill, Skills, SkillWrite } from "../services/skills.ts";
import { writeFileAtomically } from "../storage/atomic-write.ts";
import { readSkillHeader } from "../text/skill-header.ts";
import { listSkillFiles, readSkillFile, SKILL_FILE, skillsCalled } from "./skill-files.ts";

const SKILL_NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

function checkHeader(name: string, content: string): void {
  const header = readSkillHeader(content);
  if (header?.name !== undefined && header.description !== undefined) return;
  throw new PluginError(
    "refused",
    `the header of ${name} must stand between --- lines and hold a name and a description`,
  );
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
    const path = await realpath(skill.path);
    await writeFileAtomically(path, content, { mode: (await stat(path)).mode & 0o777 });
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
      rewrite(name, (content) => {
        const start = content.indexOf(old_string);
        if (start < 0 || content.includes(old_string, start + 1)) {
          throw new PluginError(
            "refused",
            `the text to replace must occur exactly once in ${name}`,
          );
        }
        return content.slice(0, start) + new_string + content.slice(start + old_string.length);
      }),
    replace: (name, content) => rewrite(name, () => content),
    isPending: async () => false,
  };
}
