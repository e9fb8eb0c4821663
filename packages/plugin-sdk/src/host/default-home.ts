import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** `HERMES_HOME`, else Hermes' own default, so that the command line finds what a host recorded. */
export function defaultHome(environment: NodeJS.ProcessEnv = process.env): string {
  const chosen = environment.HERMES_HOME?.trim();
  if (chosen) return resolve(chosen.replace(/^~(?=$|[/\\])/, () => homedir()));
  if (process.platform !== "win32") return join(homedir(), ".hermes");
  return join(environment.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "hermes");
}
