import { readFileSync } from "node:fs";
import { generatePluginFolder, replayCalls, settingsFor } from "@hermes/host-hermes";
import { definePlugin } from "@hermes/plugin-sdk";
import { createManualClock, Dispatcher, describePlugin } from "@hermes/plugin-sdk/host";
import { expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod";

const stops = [];
const plugin = definePlugin({
  name: "sample",
  description: 'Has: a "colon"\nand a new line',
  settings: z.object({ mode: z.string().default("no").describe("A word") }),
  secrets: { SAMPLE_KEY: { description: "A key", required: true } },
  hooks: {
    agent_loop_stopped: {
      reads: ["platform", "invalidation_reason"],
      handle: (event) => void stops.push(event),
    },
  },
});

function generate(knownHooks?: string[]) {
  const files = generatePluginFolder({
    manifest: describePlugin(plugin),
    packageName: "sample",
    version: "1.0",
    entry: "x.js",
    knownHooks,
  });
  return { files, manifest: parse(files.get("plugin.yaml"), { version: "1.1" }) };
}

it("writes a manifest that Python reads back as it was declared", () => {
  expect(generate().manifest).toEqual({
    name: "sample",
    version: "1.0",
    description: plugin.description,
    kind: "standalone",
    provides_hooks: ["agent_loop_stopped"],
    requires_env: [{ name: "SAMPLE_KEY", description: "A key", secret: true }],
    config_schema: { mode: { type: "str", default: "no", description: "A word" } },
  });
});

it("registers hooks by literal name, and declares only those that this Hermes knows", () => {
  const known = ["pre_gateway_dispatch", "pre_llm_call", "on_session_end"];
  const { files, manifest } = generate(known);
  expect(manifest.provides_hooks).toEqual(known);
  expect(files.get("__init__.py")).toContain('ctx.register_hook("agent_loop_stopped", ');
  expect(files.has("package.json")).toBe(false);
});

it("lays a plugin's settings over those of the one it replaces", () => {
  const entries = {
    old: { settings: { a: 1, b: 1, c: 1 } },
    next: { settings: { b: 2, c: null } },
  };
  expect(settingsFor({ plugins: { entries } }, { name: "next", replaces: ["old"] })).toEqual({
    a: 1,
    b: 2,
    c: 1,
  });
});

it.each([
  ["stop-mid-turn", ["stop_command"]],
  ["new-mid-turn", ["new_command"]],
  ["plugin-command-mid-turn", []],
  ["slash-commands", []],
])("derives the stops in the recorded %s", async (name, reasons) => {
  const text = readFileSync(
    new URL(`../../../tests/fixtures/hermes/${name}.jsonl`, import.meta.url),
    "utf8",
  );
  const clock = createManualClock(0);
  const dispatcher = new Dispatcher({ name: "replay", home: "unused", clock });
  dispatcher.load(plugin);
  await replayCalls(
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
    dispatcher,
    clock,
  );
  expect(stops.splice(0)).toEqual(
    reasons.map((invalidation_reason) => ({ platform: "telegram", invalidation_reason })),
  );
});
