import { packageBuild } from "../../tooling/tsup.ts";

export default [
  packageBuild({
    entry: ["src/index.ts", "src/gateway-state/index.ts", "src/logs/index.ts"],
    clean: ["!node/**", "!dashboard/**"],
  }),
  // Copied into each generated plugin folder, so these import nothing but Node's own modules.
  packageBuild({
    entry: {
      runtime: "src/runtime/main.ts",
      terminal: "src/runtime/terminal.ts",
      page: "src/runtime/page.ts",
    },
    outDir: "dist/node",
    splitting: false,
    treeshake: true,
    noExternal: [/^[^n]|^n(?!ode:)/],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  }),
  packageBuild({
    entry: ["dashboard/index.ts"],
    outDir: "dist/dashboard",
    outExtension: () => ({ js: ".js" }),
    format: "iife",
    platform: "browser",
    target: "es2022",
  }),
];
