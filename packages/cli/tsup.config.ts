import { packageBuild } from "../../tooling/tsup.ts";

export default [
  packageBuild({
    entry: ["src/bin.ts", "src/inspector.ts", "src/recorder.ts"],
    clean: ["!page/**"],
  }),
  // The script and the style sheet that `report --html` puts into its page.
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
