import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { Home } from "../hosts/support/home.ts";
import { type RunOptions, type RunResult, repository } from "../hosts/support/process.ts";

export const cliPath = join(repository, "packages", "cli", "dist", "bin.js");

/** A home whose command line never sees the developer's own Hermes. */
export class CliHome extends Home {
  override cli(args: string[], options: RunOptions = {}): Promise<RunResult> {
    const env = { HERMES_BIN: join(this.path, "no-hermes"), ...options.env };
    return super.cli(args, { ...options, env });
  }

  /** A digest of every file, to show that a command changed nothing. */
  snapshot(): Record<string, string> {
    const digest = (path: string): string =>
      statSync(path).isFile() ? createHash("sha1").update(readFileSync(path)).digest("hex") : "";
    const paths = readdirSync(this.path, { recursive: true, encoding: "utf8" });
    return Object.fromEntries(paths.map((path) => [path, digest(join(this.path, path))]));
  }
}

/** Makes folders that last until the test file ends. Their paths hold a space. */
export function useFolders(): (files?: Record<string, string>) => CliHome {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "hermes cli-")));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (files = {}) => {
    const folder = new CliHome(mkdtempSync(join(root, "f-")));
    for (const [path, text] of Object.entries(files)) folder.write(path, text);
    return folder;
  };
}

/** The files of a stranger's package. `parts` is source text inside `definePlugin({ … })`. */
export function pluginFiles(
  name: string,
  { parts = "", before = "", manifest = {} } = {},
): Record<string, string> {
  return {
    "package.json": JSON.stringify({
      name: `hermes-test-${name}`,
      version: "1.0.0",
      type: "module",
      exports: "./index.js",
      peerDependencies: { "@hermes/plugin-sdk": "*" },
      ...manifest,
    }),
    "index.js": `import { definePlugin } from "@hermes/plugin-sdk";
${before}
export default definePlugin({ name: "${name}", description: "For a test", ${parts} });`,
  };
}
