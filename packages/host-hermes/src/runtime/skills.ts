import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { PluginError, type Skill, type Skills, type SkillWrite } from "@hermes/plugin-sdk";
import { readSkillFile } from "@hermes/plugin-sdk/host";
import { findSkill, type SkillFolders } from "./skill-folders.ts";

/** The JSON that Hermes' skill tools, or the bridge's `folders`, answer with. */
export interface ToolResult extends Partial<SkillFolders> {
  success?: boolean;
  error?: string;
  _source_path?: string;
  content?: string;
  staged?: boolean;
  pending_id?: string;
}

type CallTool = (
  tool: "folders" | "skill_view" | "skill_manage",
  args: object,
) => Promise<ToolResult>;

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

  async function change(name: string, args: object): Promise<SkillWrite> {
    const skill = await view(name);
    if (!skill || skill.readOnly)
      throw new PluginError("refused", `Hermes has no writable skill ${name}`);
    return manage({ ...args, name: skill.name });
  }

  return {
    view,
    create: (name, content) => manage({ action: "create", name, content }),
    patch: (name, { old_string, new_string }) =>
      change(name, { action: "patch", old_string, new_string }),
    replace: (name, content) => change(name, { action: "edit", content }),
    isPending: async (id) => existsSync(join(home, "pending", "skills", `${basename(id)}.json`)),
  };
}
