import { defineConfig } from "vitest/config";
import hosts from "../hosts/vitest.config.ts";

const realHermes = process.env.FAULTS_QUICK ? ["tests/faults/gateway*.test.ts"] : [];

export default defineConfig({
  ...hosts,
  test: {
    ...hosts.test,
    include: ["tests/faults/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...realHermes],
    testTimeout: 900_000,
  },
});
