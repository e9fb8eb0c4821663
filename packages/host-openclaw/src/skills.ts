import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { Origin } from "@hermes/plugin-sdk";
import { folderSkills, type SkillLocation } from "@hermes/plugin-sdk/host";
import type { OpenClawApi } from "./openclaw-api.ts";

function workspaceOf(api: OpenClawApi, { session_key = "" }: Origin): string {
  const agent = /^agent:([^:]+):/.exec(session_key)?.[1] ?? "main";
  return api.runtime.agent.resolveAgentWorkspaceDir(api.config, agent);
}

/** Finds a skill in the agent's workspace, or else among those that all agents share. */
export async function locateSkill(
  api: OpenClawApi,
  name: string,
  origin: Origin,
): Promise<SkillLocation | undefined> {
  for (const folder of [workspaceOf(api, origin), api.runtime.state.resolveStateDir()]) {
    const skill = await folderSkills(folder).view(name);
    if (skill) return skill;
  }
  return undefined;
}

/** The skill whose file the `read` tool was given, if it is one that plugins can find again. */
export async function skillAt(
  api: OpenClawApi,
  path: unknown,
  origin: Origin,
): Promise<string | undefined> {
  if (typeof path !== "string" || basename(path) !== "SKILL.md") return undefined;
  const file = resolve(workspaceOf(api, origin), path.replace(/^~(?=\/)/, homedir));
  const name = basename(dirname(file));
  const skill = await locateSkill(api, name, origin);
  return skill && (await realpath(skill.path)) === (await realpath(file)) ? name : undefined;
}
