import { packageBuild } from "../../tooling/tsup.ts";

export default packageBuild({
  entry: ["src/index.ts", "src/bin.ts"],
  // Bundled from its source, so that this build need not wait for the host's.
  esbuildOptions(options) {
    options.alias = {
      "@hermes/host-hermes/gateway-state": "../host-hermes/src/gateway-state/index.ts",
    };
  },
});
