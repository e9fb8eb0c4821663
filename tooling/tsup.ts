import type { Options } from "tsup";

/** The build that every package shares. `npm run build` adds the type declarations afterwards. */
export function packageBuild(options: Options = {}): Options {
  return {
    entry: ["src/index.ts"],
    format: "esm",
    target: "node20",
    clean: true,
    removeNodeProtocol: false,
    ...options,
  };
}
