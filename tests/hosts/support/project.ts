import { mkdtempSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { repository, run, succeeded } from "./process.ts";

/**
 * An empty npm project outside the workspace, with packed tarballs of `ours` (names without the
 * scope) and `others` from the registry. Returns its folder, which the caller removes.
 */
export async function createProject(
  ours: string[],
  others: string[],
  PATH = process.env.PATH,
): Promise<string> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "project-")));
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }\n');
  const cli = join(repository, "packages", "cli", "dist", "bin.js");
  succeeded(await run(process.execPath, [cli, "pack", ...ours], { cwd: folder }), "pack");
  const tarballs = readdirSync(folder).filter((name) => name.endsWith(".tgz"));
  const quiet = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
  const args = ["install", ...tarballs.map((name) => `./${name}`), ...others, ...quiet];
  succeeded(await run("npm", args, { cwd: folder, env: { ...process.env, PATH } }), "npm install");
  return folder;
}
