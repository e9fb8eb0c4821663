import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { PluginError, type Skills, type SkillWrite } from "@hermes/plugin-sdk";
import { readSkillFile } from "@hermes/plugin-sdk/host";

/** The JSON that Hermes' skill tools answer with. */
export interface ToolResult {
  success?: boolean;
  error?: string;
  skill_dir?: string | null;
  _source_path?: string;
  content?: string;
  staged?: boolean;
  pending_id?: string;
}

type CallTool = (tool: "skill_view" | "skill_manage", args: object) => Promise<ToolResult>;

/** Skills through Hermes' own tools, so that its checks, locks and write approval apply. */
export function hermesSkills(home: string, callTool: CallTool): Skills {
  async function manage(args: object): Promise<SkillWrite> {
    const { success, error, staged, pending_id = "" } = await callTool("skill_manage", args);
    if (!success)
      throw new PluginError("refused", error ?? "Hermes refused the change and gave no reason");
    return staged ? { status: "staged", pending_id } : { status: "written" };
  }

  return {
    async view(name) {
      const found = await callTool("skill_view", { name });
      if (!found.success) return undefined;
      const path = found.skill_dir ? join(found.skill_dir, "SKILL.md") : (found._source_path ?? "");
      // The tool's own `content` is preprocessed.
      const content = path ? await readSkillFile(path) : (found.content ?? "");
      return { name, path, content, readOnly: name.includes(":") || !found.skill_dir };
    },
    create: (name, content) => manage({ action: "create", name, content }),
    patch: (name, { old_string, new_string }) =>
      manage({ action: "patch", name, old_string, new_string }),
    replace: (name, content) => manage({ action: "edit", name, content }),
    isPending: async (id) => existsSync(join(home, "pending", "skills", `${basename(id)}.json`)),
  };
}
