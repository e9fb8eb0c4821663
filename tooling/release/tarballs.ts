import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { run } from "../workspace.mjs";
import { entryPoints, type Package } from "./packages.ts";

/** What attw's `--profile esm-only` leaves out. */
const COMMONJS_RESOLUTIONS: readonly string[] = ["node10", "node16-cjs"];

async function lintProblems(tarball: Uint8Array<ArrayBuffer>): Promise<string[]> {
  const { messages, pkg } = await publint({ pack: { tarball: tarball.buffer }, level: "warning" });
  return messages.map((message) => `publint: ${formatMessage(message, pkg)}`);
}

async function typeProblems(tarball: Uint8Array): Promise<string[]> {
  const result = await checkPackage(createPackageFromTarballData(tarball));
  if (!result.types) return ["attw: it has no type declarations"];
  return result.problems
    .filter(
      (each) => !("resolutionKind" in each && COMMONJS_RESOLUTIONS.includes(each.resolutionKind)),
    )
    .map((problem) => `attw: ${JSON.stringify(problem)}`);
}

/** What publint and attw find in the tarballs that a release would publish. */
export async function tarballProblems(packages: Package[]): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), "hermes-tarballs-"));
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  run("pnpm", ["--filter", "./packages/*", "pack", "--pack-destination", scratch], {
    stdio: ["ignore", "ignore", 2],
  });
  const problems: string[] = [];
  for (const each of packages) {
    const { name, version } = each.manifest;
    const file = join(scratch, `${name.slice(1).replace("/", "-")}-${version}.tgz`);
    const tarball = new Uint8Array(readFileSync(file));
    const found = [
      ...(await lintProblems(tarball)),
      ...(entryPoints(each).length > 0 ? await typeProblems(tarball) : []),
    ];
    problems.push(...found.map((problem) => `${name}: ${problem}`));
  }
  return problems;
}
