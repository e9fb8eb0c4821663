import { packageBuild } from "../../tooling/tsup.ts";

export default [
  packageBuild({ clean: ["!page/**"] }),
  // The script and the style sheet that the page holds.
  packageBuild({
    entry: ["page/main.ts", "page/style.css"],
    outDir: "dist/page",
    outExtension: () => ({ js: ".js" }),
    format: "iife",
    platform: "browser",
    target: "es2022",
    minify: true,
  }),
];
