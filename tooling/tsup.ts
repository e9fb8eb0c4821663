import type { Options } from "tsup";

/** The build that every package shares. `SKIP_TYPES=1` leaves out the slow declaration step. */
export function packageBuild(options: Options = {}): Options {
  return {
    entry: ["src/index.ts"],
    format: "esm",
    target: "node20",
    dts: process.env.SKIP_TYPES !== "1",
    clean: true,
    removeNodeProtocol: false,
    ...options,
  };
}
