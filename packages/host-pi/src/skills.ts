import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { SkillLocation } from "@hermes/plugin-sdk/host";
import type { PiApi } from "./pi-api.ts";

/** The skills that Pi has loaded. An update would undo an edit to one from a package. */
export function skillsOf(pi: PiApi): (SkillLocation & { name: string })[] {
  return pi
    .getCommands()
    .filter(({ source }) => source === "skill")
    .map(({ name, sourceInfo: { path, origin } }) => ({
      name: name.replace(/^skill:/, ""),
      path,
      readOnly: origin === "package",
    }));
}

/** The skill whose file the `read` tool was given, if any. */
export async function skillAt(pi: PiApi, cwd: string, path: unknown): Promise<string | undefined> {
  if (typeof path !== "string" || !path.endsWith(".md")) return undefined;
  const real = (file: string): Promise<string> => realpath(file).catch(() => file);
  const read = await real(resolve(cwd, path.replace(/^@/, "").replace(/^~(?=\/)/, homedir)));
  for (const skill of skillsOf(pi)) if ((await real(skill.path)) === read) return skill.name;
  return undefined;
}

/** The skill that `/skill:name` expanded into this message, if any. */
export function invokedSkill(message: string): string | undefined {
  return /^<skill name="([^"\n]{1,200})" location="/.exec(message)?.[1];
}
