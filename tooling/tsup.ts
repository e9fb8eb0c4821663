import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import type { Options } from "tsup";

/** One declaration file for each source file, so no type lives under a bundler's hashed name. */
async function writeDeclarations(): Promise<void> {
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const emit = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly"];
  execFileSync(process.execPath, [compiler, ...emit, "--rootDir", "src", "--outDir", "dist"], {
    stdio: "inherit",
  });
}

/** The build that every package shares. `SKIP_TYPES=1` leaves out the slow declaration step. */
export function packageBuild({ dts = true, ...options }: Options = {}): Options {
  return {
    entry: ["src/index.ts"],
    format: "esm",
    target: "node20",
    clean: true,
    removeNodeProtocol: false,
    onSuccess: dts && process.env.SKIP_TYPES !== "1" ? writeDeclarations : undefined,
    ...options,
  };
}
