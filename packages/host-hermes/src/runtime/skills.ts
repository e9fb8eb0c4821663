import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { PluginError, type Skill, type Skills, type SkillWrite } from "@hermes/plugin-sdk";
import { readSkillFile } from "@hermes/plugin-sdk/host";
import { readLinkedFile, replaceOnce, writeSkillFile } from "@hermes/plugin-sdk/internal";
import { findSkill, manageableName, type SkillFolders } from "./skill-folders.ts";

/** The JSON that Hermes' skill tools, or the bridge's `folders` and `validate`, answer with. */
export interface ToolResult extends Partial<SkillFolders> {
  success?: boolean;
  error?: string;
  _source_path?: string;
  content?: string;
  staged?: boolean;
  pending_id?: string;
  /** The values in config.yaml of the checks that Hermes makes on a write. */
  guards?: Record<string, unknown>;
}

type CallTool = (
  tool: "folders" | "validate" | "skill_view" | "skill_manage",
  args: object,
) => Promise<ToolResult>;

/** Whether Hermes reads a switch in config.yaml as on. */
export function isOn(value: unknown): boolean {
  return /^(on|true|yes|1|approve|enabled)$/i.test(String(value).trim());
}

export function isPendingIn(home: string): Skills["isPending"] {
  return async (id) => existsSync(join(home, "pending", "skills", `${basename(id)}.json`));
}

/** Skills through Hermes' own tools, so that its checks, locks and write approval apply. */
export function hermesSkills(home: string, callTool: CallTool): Skills {
  async function manage(args: object): Promise<SkillWrite> {
    const { success, error, staged, pending_id = "" } = await callTool("skill_manage", args);
    if (!success)
      throw new PluginError("refused", error ?? "Hermes refused the change and gave no reason");
    return staged ? { status: "staged", pending_id } : { status: "written" };
  }

  // `skill_view` counts as a use, runs a skill's inline commands and installs what it depends on,
  // so it is asked only about skills that lie in no folder, and then for the bare file.
  async function view(name: string): Promise<Skill | undefined> {
    const { project = [], writable = [] } = await callTool("folders", {});
    const found = await findSkill({ project, writable }, name);
    if (found) return { ...found, content: await readSkillFile(found.path) };
    const shipped = await callTool("skill_view", { name, file_path: "SKILL.md" });
    if (!shipped.success) return undefined;
    const path = shipped._source_path ?? "";
    const content = path ? await readSkillFile(path) : (shipped.content ?? "");
    return { name, path, content, readOnly: true };
  }

  async function headerFault({ path }: Skill, content: string): Promise<string | undefined> {
    const { error } = await callTool("validate", { content });
    if (!error) return undefined;
    return `Hermes refuses its header, the lines between --- at the top of ${path}: ${error}`;
  }

  /** Without `managed`, the file is written directly, unless that would skip a check of Hermes'. */
  async function routeTo(skill: Skill): Promise<{ managed?: string; refusal?: string }> {
    const { writable = [], guards = {} } = await callTool("folders", {});
    const managed = await manageableName(writable, skill);
    if (managed) return { managed };
    const guard = Object.keys(guards).find((key) => isOn(guards[key]));
    if (!guard) return {};
    return {
      refusal: `skills.${guard} is on, and Hermes cannot apply it through a symbolic link; add the folder that really holds the skill to skills.external_dirs`,
    };
  }

  async function change(
    name: string,
    args: object,
    edited: (content: string) => string,
    filePath?: string,
  ): Promise<SkillWrite> {
    const skill = await view(name);
    const file = filePath === undefined ? skill : await readLinkedFile(skill, filePath);
    if (!skill || !file || skill.readOnly) {
      const part = filePath === undefined ? "" : ` with a file ${filePath}`;
      throw new PluginError("refused", `Hermes has no writable skill ${name}${part}`);
    }
    const { managed, refusal } = await routeTo(skill);
    if (managed) return manage({ ...args, name: managed });
    const content = edited(file.content);
    const fault = refusal ?? (file === skill ? await headerFault(skill, content) : undefined);
    if (fault) throw new PluginError("refused", fault);
    await writeSkillFile(file.path, content);
    return { status: "written" };
  }

  return {
    view,
    viewFile: async (name, filePath) => readLinkedFile(await view(name), filePath),
    create: (name, content) => manage({ action: "create", name, content }),
    patch: (name, { old_string, new_string }) =>
      change(name, { action: "patch", old_string, new_string }, (content) =>
        replaceOnce(content, old_string, new_string, name),
      ),
    replace: (name, content) => change(name, { action: "edit", content }, () => content),
    replaceFile: (name, file_path, file_content) =>
      change(
        name,
        { action: "write_file", file_path, file_content },
        () => file_content,
        file_path,
      ),
    async refusal(name) {
      const skill = await view(name);
      if (!skill || skill.readOnly) return undefined;
      return (await routeTo(skill)).refusal ?? headerFault(skill, skill.content);
    },
    isPending: isPendingIn(home),
  };
}
