import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Options } from "tsup";
import { packageBuild } from "../../tooling/tsup.ts";

const licence = readFileSync(createRequire(import.meta.url).resolve("uplot/LICENSE"), "utf8");

const forBrowser: Options = {
  outDir: "dist/page",
  outExtension: () => ({ js: ".js" }),
  platform: "browser",
  target: "es2022",
  minify: true,
  splitting: false,
  clean: false,
  // A browser makes line ends uniform before it checks a script's hash.
  banner: { js: `/* uPlot\n${licence.replaceAll("\r", "")}*/` },
};

export default [
  packageBuild({
    entry: ["src/index.ts", "src/tab/index.ts"],
    external: ["#tab-script"],
    clean: ["!page/**"],
  }),
  packageBuild({ ...forBrowser, entry: ["page/main.ts", "page/file.css"], format: "iife" }),
  // A module of text, unlike a file beside it, survives a plugin's bundling.
  packageBuild({
    ...forBrowser,
    entry: { "tab-script": "page/tab/main.ts" },
    loader: { ".css": "text" },
    plugins: [
      {
        name: "as-text",
        renderChunk: (code) => ({ code: `export default ${JSON.stringify(code)};\n` }),
      },
    ],
  }),
];
