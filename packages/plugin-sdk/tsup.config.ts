import { readFileSync } from "node:fs";
import { packageBuild } from "../../tooling/tsup.ts";

const zodLicence = readFileSync("node_modules/zod/LICENSE", "utf8");

export default [
  packageBuild({
    entry: ["src/index.ts", "src/*/index.ts"],
    external: ["@hermes/plugin-sdk/zod"],
    clean: ["!node/**"],
  }),
  // The first verdict waits for zod to load, and most of that time goes on its many files and
  // translations. Bundlers get the real package instead, through the "module" condition.
  packageBuild({
    entry: { zod: "src/zod/index.ts" },
    outDir: "dist/node",
    noExternal: ["zod"],
    banner: { js: `/*! This file is built from zod.\n\n${zodLicence}*/` },
    esbuildPlugins: [
      {
        name: "english-only",
        setup(bundler): void {
          bundler.onLoad({ filter: /[\\/]locales[\\/]index\.js$/ }, () => ({
            contents: 'export { default as en } from "./en.js";',
          }));
        },
      },
    ],
  }),
];
