import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { definePlugin } from "@hermes/plugin-sdk";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import * as z from "@hermes/plugin-sdk/zod";
import { expect, it, onTestFinished } from "vitest";

function fail(): never {
  throw new Error("outer", { cause: new RangeError("inner") });
}

it("names the line that threw in a handler, command, tool and schedule, and the cause", async () => {
  const plugin = definePlugin({
    name: "faulty",
    description: "Throws",
    hooks: { pre_command: { reads: [], handle: fail } },
    commands: { fail: { description: "Throws", run: fail } },
    tools: { fail: { description: "Throws", input: z.object({}), run: fail } },
    schedules: { fail: { cron: "0 13 * * *", run: fail } },
  });
  const host = createFakeHost({ plugins: [plugin] });
  onTestFinished(() => host.close());
  await host.emit("pre_command", {});
  await host.command("/fail");
  await host.tool("fail");
  await host.advance(7200);

  const file = fileURLToPath(import.meta.url);
  const lines = readFileSync(file, "utf8").split("\n");
  const line = lines.findIndex((text) => text.startsWith("  throw")) + 1;
  expect(host.problems).toHaveLength(4);
  for (const { stack } of host.problems) {
    expect(stack).toContain(`${file}:${line}:9`);
    expect(stack).toContain("Caused by RangeError: inner");
  }
});
