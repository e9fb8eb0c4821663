import { readdir, realpath } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import { errorMessage, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Skill, Skills } from "../services/skills.ts";
import { readSkillHeader } from "../text/skill-header.ts";
import { LINKED_FOLDERS, listSkillFiles, readSkillFile } from "./skill-files.ts";

const LONGEST_DESCRIPTION = 300;

/** A tool as a model is told of it. `parameters` is a JSON Schema. */
export interface ToolDescription {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export const SKILL_VIEW: ToolDescription = {
  name: "skill_view",
  description: "Read a skill's instructions, or one of the files that it links to.",
  parameters: {
    type: "object",
    properties: {
      name: { type: "string", description: "The skill's name, as listed." },
      file_path: { type: "string", description: "A linked file, such as references/api.md." },
    },
    required: ["name"],
  },
};

export interface SkillSummary {
  name: string;
  description: string;
}

function descriptionOf(content: string): string {
  return readSkillHeader(content)?.description?.slice(0, LONGEST_DESCRIPTION) ?? "";
}

/** The skills under `<home>/skills`. One that cannot be read says why when it is viewed. */
export async function listSkills(home: string): Promise<SkillSummary[]> {
  const summaries: SkillSummary[] = [];
  for (const { path, folder } of await listSkillFiles(join(home, "skills"))) {
    const content = await readSkillFile(path).catch(() => "");
    summaries.push({ name: folder, description: descriptionOf(content) });
  }
  return summaries;
}

async function linkedFiles(folder: string): Promise<Record<string, string[]> | null> {
  const linked: Record<string, string[]> = {};
  for (const kind of LINKED_FOLDERS) {
    const names = await readdir(join(folder, kind)).catch(() => []);
    if (names.length > 0) linked[kind] = names.sort().map((name) => `${kind}/${name}`);
  }
  return Object.keys(linked).length > 0 ? linked : null;
}

async function readLinked({ name, path }: Skill, file: string): Promise<string> {
  const folder = path && (await realpath(dirname(path)));
  const target = folder && (await realpath(resolve(folder, file)).catch(() => ""));
  if (!target.startsWith(folder + sep)) {
    throw new PluginError("refused", `the skill ${name} has no file ${file}; see its linked_files`);
  }
  return readSkillFile(target);
}

/** Answers a `skill_view` call in Hermes' shape. A failure is `{ success: false, error }`. */
export async function viewSkill(
  skills: Skills,
  home: string,
  args: unknown,
): Promise<Record<string, unknown>> {
  const { name, file_path: file } = isRecord(args) ? args : ({} as Record<string, unknown>);
  try {
    if (typeof name !== "string") throw new PluginError("usage", "pass the skill's name as name");
    const skill = await skills.view(name);
    if (!skill) throw new PluginError("refused", `there is no skill ${name}; use a listed name`);
    if (typeof file === "string" && file !== "" && file !== "SKILL.md") {
      return { success: true, name, file, content: await readLinked(skill, file) };
    }
    const folder = skill.path ? dirname(skill.path) : null;
    return {
      success: true,
      name,
      description: descriptionOf(skill.content),
      content: skill.content,
      path: folder && relative(join(home, "skills"), skill.path),
      skill_dir: folder,
      linked_files: folder && (await linkedFiles(folder)),
    };
  } catch (error) {
    return { success: false, error: errorMessage(error) };
  }
}
