import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  root: fileURLToPath(new URL("../..", import.meta.url)),
  resolve: base.resolve,
  test: {
    include: ["tests/hosts/**/*.test.ts"],
    exclude: ["**/node_modules/**", "**/.cache/**"],
    // Verbose, so that each skipped test is listed with its reason.
    reporters: ["verbose"],
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 600_000,
    expect: { requireAssertions: true },
  },
});
