// Runs the AI SDK and Telegram hosts' own tests on the `ai` that the project in AI_PROJECT holds.
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";
import { repository } from "./process.ts";

const installed = ["ai", "@ai-sdk/openai-compatible"].map((name) => ({
  find: new RegExp(`^${name}$`),
  replacement: join(process.env.AI_PROJECT ?? "", "node_modules", name, "dist", "index.js"),
}));

export default defineConfig({
  root: repository,
  resolve: { alias: [...installed, ...base.resolve.alias] },
  test: {
    ...base.test,
    include: [
      "packages/host-ai-sdk/test/*.test.ts",
      "packages/host-telegram/test/conformance.test.ts",
    ],
    maxWorkers: 1,
  },
});
