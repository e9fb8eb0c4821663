import { defineConfig } from "vitest/config";

// These install for real, so they take minutes. The git install is as long as the rest together.
export default defineConfig({
  test: {
    include: ["tests/packaging/**/*.test.ts"],
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { requireAssertions: true },
  },
});
