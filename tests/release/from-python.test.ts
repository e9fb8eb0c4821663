import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { Dispatcher } from "@hermes/plugin-sdk/host";
import { expect, it } from "vitest";
import { textOf } from "../../tooling/release/pages.ts";
import { root } from "../../tooling/workspace.mjs";
import { useFolders } from "../cli/support.ts";

const folder = useFolders();

it("the guide's ported plugin blocks a force push and nothing else", async () => {
  const guide = textOf(join(root, "docs", "from-python.md"));
  const example = /```ts\n.*?export default (.*?)```/s.exec(guide)?.[1];
  const dispatcher = new Dispatcher({ name: "a test", home: folder().path, log() {} });
  dispatcher.load(new Function("definePlugin", `return ${example}`)(definePlugin));
  const call = (tool_name: string, command: string) =>
    dispatcher.decide("pre_tool_call", { tool_name, args: { command } });
  expect(await call("terminal", "git push --force")).toMatchObject({ action: "block" });
  expect(await call("terminal", "git push")).toBeUndefined();
  expect(await call("other", "git push --force")).toBeUndefined();
  await dispatcher.close();
});
