import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { PluginError } from "@hermes/plugin-sdk";
import { sdkPackage } from "../packages/own-packages.ts";
import { packFolder } from "../packages/tarball.ts";
import { interruption } from "../terminal.ts";

/** Packs the SDK with its types. A checkout's quick build has none, so its compiler writes them. */
export async function packSdkWithTypes(into: string): Promise<string> {
  const sdk = sdkPackage();
  if (existsSync(join(sdk.folder, "dist", "index.d.ts"))) return packFolder(sdk, into);
  const extra = await mkdtemp(join(tmpdir(), "hermes-plugins-types-"));
  try {
    try {
      const compiler = createRequire(join(sdk.folder, "package.json")).resolve(
        "typescript/bin/tsc",
      );
      const only = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly"];
      const where = ["-p", ".", "--rootDir", "src", "--outDir", join(extra, "dist")];
      await promisify(execFile)(process.execPath, [compiler, ...where, ...only], {
        cwd: sdk.folder,
        signal: interruption(),
      });
    } catch (cause) {
      interruption().throwIfAborted();
      throw new PluginError(
        "failed",
        `the SDK in ${sdk.folder} has no types, and they cannot be written; run "npm run build" in the checkout, or install this command again`,
        { cause },
      );
    }
    return await packFolder(sdk, into, extra);
  } finally {
    await rm(extra, { recursive: true, force: true });
  }
}
