import { join } from "node:path";
import { generatePluginFolder } from "@hermes/host-hermes";
import { definePlugin } from "@hermes/plugin-sdk";
import { describePlugin } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import stopLedger from "@hermes/stop-ledger";
import { expect, it } from "vitest";
import { textOf } from "../../tooling/release/pages.ts";
import { root } from "../../tooling/workspace.mjs";

function block(page: string, language: string): string {
  const [, rest] = textOf(join(root, page)).split(`\`\`\`${language}\n`);
  return rest.split("```")[0];
}

/** Runs a page's code with `imports` in place of its import lines. It returns the default export. */
function evaluate(code: string, imports: Record<string, unknown>) {
  const body = code.replace(/^import .*/gm, "").replace("export default", "return");
  return new Function(...Object.keys(imports), `return (async () => {${body}})()`)(
    ...Object.values(imports),
  );
}

it("the plugin ported from Python blocks a force push and nothing else", async () => {
  const plugin = await evaluate(block("docs/from-python.md", "ts"), { definePlugin });
  const host = createFakeHost({ plugins: [plugin] });
  const call = (tool_name: string, command: string) =>
    host.decide("pre_tool_call", { tool_name, args: { command } });
  expect(await call("terminal", "git push --force")).toMatchObject({ action: "block" });
  expect(await call("terminal", "git push")).toBeUndefined();
  expect(await call("other", "git push --force")).toBeUndefined();
  await host.close();
});

it("the SDK's example prints what its README shows", async () => {
  const page = "packages/plugin-sdk/README.md";
  const printed: string[] = [];
  const console = { log: (line: string) => printed.push(`${line}\n`) };
  await evaluate(block(page, "js"), { definePlugin, createFakeHost, console });
  expect(printed.join("")).toBe(block(page, "text"));
});

it("host-hermes generates the manifest that its README shows", () => {
  const manifest = describePlugin(stopLedger);
  const files = generatePluginFolder({ manifest, packageName: "x", version: "1.0.0", entry: "x" });
  expect(files.get("plugin.yaml")).toContain(block("packages/host-hermes/README.md", "yaml"));
});
