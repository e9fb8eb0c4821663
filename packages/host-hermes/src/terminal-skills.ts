import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRecord, PluginError, type Skills } from "@hermes/plugin-sdk";
import { folderSkills } from "@hermes/plugin-sdk/host";
import { expandVariables, type Variables } from "./config/variables.ts";
import { findSkill } from "./runtime/skill-folders.ts";
import { isOn, isPendingIn } from "./runtime/skills.ts";

/** The folders that Hermes searches, in its order. */
function skillRoots(
  home: string,
  section: Record<string, unknown>,
  variables: Variables,
): string[] {
  const others = [section.create_dir, section.external_dirs]
    .flat()
    .filter((entry) => typeof entry === "string" && entry.trim() !== "")
    .map((entry) =>
      expandVariables(
        String(entry)
          .trim()
          .replace(/\$(\w+)/g, "$${$1}"),
        variables,
      ),
    )
    .map((entry) => resolve(home, entry.replace(/^~(?=$|[\\/])/, homedir)));
  return [...new Set([join(home, "skills"), ...others])];
}

/**
 * A home's skills, outside Hermes. Writing one from here must not get around Hermes' approval
 * step. `config` is its config.yaml, unless that cannot be read.
 */
export function terminalSkills(
  home: string,
  config: Record<string, unknown> | undefined,
  readVariables: () => Variables,
): Skills {
  const section = isRecord(config?.skills) ? config.skills : {};
  const locate = (name: string): ReturnType<typeof findSkill> =>
    findSkill({ project: [], writable: skillRoots(home, section, readVariables()) }, name);
  const skills = { ...folderSkills(home, {}, locate), isPending: isPendingIn(home) };
  if (config && !isOn(section.write_approval)) return skills;
  const reason = config
    ? "skills.write_approval is on, so do this in a chat"
    : "config.yaml may ask for approval of skill changes, and cannot be read; correct it first";
  const refuse = (): Promise<never> => Promise.reject(new PluginError("unavailable", reason));
  return { ...skills, create: refuse, patch: refuse, replace: refuse, replaceFile: refuse };
}
