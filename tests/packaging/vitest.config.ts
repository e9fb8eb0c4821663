import { defineConfig } from "vitest/config";

// These install for real, so they take minutes and run one file at a time.
export default defineConfig({
  test: {
    include: ["tests/packaging/**/*.test.ts"],
    fileParallelism: false,
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { requireAssertions: true },
  },
});
