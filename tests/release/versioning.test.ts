import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { findPackages, readPackage } from "../../tooling/release/packages.ts";
import { root } from "../../tooling/workspace.mjs";

const copy = mkdtempSync(join(tmpdir(), "hermes-versions-"));
const names = findPackages().map(({ name }) => name);
const versionOf = (name: string) => readPackage(join(copy, "packages", name)).manifest.version;

/** Runs `changeset version` with one more changeset, and returns the packages that moved. */
function release(name: string, bump: string): string[] {
  const before = names.map(versionOf);
  writeFileSync(
    join(copy, ".changeset/trial.md"),
    `---\n"@hermes/${name}": ${bump}\n---\n\nNew.\n`,
  );
  execFileSync(process.execPath, ["node_modules/@changesets/cli/bin.js", "version"], { cwd: copy });
  return names.filter((each, at) => versionOf(each) !== before[at]);
}

beforeAll(() => {
  const manifests = names.map((name) => `packages/${name}/package.json`);
  for (const path of ["package.json", "pnpm-workspace.yaml", ".changeset", ...manifests]) {
    cpSync(join(root, path), join(copy, path), { recursive: true });
  }
  mkdirSync(join(copy, ".git"));
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"), "junction");
  release("stop-ledger", "patch");
});

afterAll(() => rmSync(copy, { recursive: true, force: true }));

// Below 1.0 a minor leaves the peers' range, and changesets would give every plugin a major.
it("releases a new feature of the SDK without touching a plugin", () => {
  expect(release("plugin-sdk", "minor")).toEqual(["plugin-sdk"]);
});

it.each(["stop-ledger", "host-ai-sdk"])("releases %s on its own", (name) => {
  expect(release(name, "minor")).toEqual([name]);
});

it("publishes only in a scope that is ours, once the command knows and no changeset waits", () => {
  const guard = "tooling/release/before-publish.mjs";
  const write = (path: string, text: string) => {
    mkdirSync(join(copy, path, ".."), { recursive: true });
    writeFileSync(join(copy, path), text);
  };
  const check = (OWNED_NPM_SCOPE: string, isPublished: boolean) => {
    write(
      "packages/cli/src/packages/npm.ts",
      `const SCOPE_IS_PUBLISHED: boolean = ${isPublished};`,
    );
    const options = { cwd: copy, env: { OWNED_NPM_SCOPE }, encoding: "utf8" } as const;
    const { status, stderr } = spawnSync(process.execPath, [guard], options);
    return `${status} ${stderr}`;
  };
  for (const path of [guard, "tooling/workspace.mjs"]) cpSync(join(root, path), join(copy, path));
  const scope = "@hermes/".slice(0, -1);
  expect(check(scope, true)).toBe("0 ");
  expect(check("", true)).toMatch(/^1 .*outside OWNED_NPM_SCOPE/);
  expect(check(scope.slice(0, -1), true)).toMatch(/^1 .*outside OWNED_NPM_SCOPE/);
  expect(check(scope, false)).toMatch(/^1 .*SCOPE_IS_PUBLISHED/);
  write(".changeset/waiting.md", "");
  expect(check(scope, true)).toMatch(/^1 Changesets are waiting/);
});
