import { existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { repository, succeeded } from "../hosts/support/process.ts";
import { type CliHome, pluginFiles, useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000 });

const folder = useFolders();
const CLAIM = "12-34-machine-x";

function filesOf(home: CliHome, plugin: string): string[] {
  const data = join(home.path, "plugin-data", plugin);
  const paths = readdirSync(data, { recursive: true, encoding: "utf8" });
  return paths.filter((path) => statSync(join(data, path)).isFile()).sort();
}

it.each([
  [
    "stop-ledger",
    [
      "stops.jsonl",
      `.stops.lock/${CLAIM}`,
      "history/stops.000003.99.dropped",
      "history/stops.000004.10.100-200.jsonl.gz",
      "history/stops.000005.jsonl",
    ],
    ["history/stops.copy.jsonl", "mine/stops.jsonl", "notes.md", "other.jsonl", "stopsxjsonl"],
  ],
  [
    "thumbs-fix",
    ["repairs.json", "outbox.json", `snapshots/${"a".repeat(64)}.md`, "turns/scheduled.json"],
    ["snapshots/mine.md", "state.json", "work.lock/mine.md"],
  ],
  [
    "github-mentions",
    [".resume", "activity/a1.json", "watch/requests/b2.json", `bot-me.lock/${CLAIM}`],
    ["watch/todo.txt"],
  ],
  ["voice-memo", ["plugin-state.json", ".plugin-state.json.tmp"], ["ideas.md", "notes/a.md"]],
])("deletes only what %s writes", async (plugin, written, own) => {
  const paths = [...written, ...own].map((path) => [`plugin-data/${plugin}/${path}`, "x"]);
  const home = folder(Object.fromEntries(paths));
  const { stdout } = succeeded(await home.cli(["remove", plugin, "--purge", "--yes"]), "remove");
  expect(filesOf(home, plugin)).toEqual(own);
  expect(stdout.match(/^Keeping/gm)).toHaveLength(own.length);
  expect(stdout).toContain("what was kept stays in");
});

it("leaves nothing of what the plugins really wrote", async () => {
  const home = folder();
  const plugins = ["thumbs-fix", "reaction-feedback", "usage-ledger", "stop-ledger"];
  const recording = join(repository, "tests/fixtures/hermes-0.22/ledgers.jsonl");
  const chat = join(repository, "tests/fixtures/hermes/plain-turn.jsonl");
  await home.cli(["replay", recording, chat, ...plugins.flatMap((name) => ["--plugin", name])]);
  const data = join(home.path, "plugin-data");
  expect(readdirSync(data)).toEqual(["_turns", "stop-ledger", "usage-ledger"]);
  succeeded(await home.cli(["remove", ...plugins, "--purge", "--yes"]), "remove");
  expect(readdirSync(data)).toEqual([]);
});

it("follows no link out of the data folder", async () => {
  const home = folder({ "plugin-data/stop-ledger/stops.jsonl": "", "far/stops.000001.jsonl": "" });
  symlinkSync(join(home.path, "far"), join(home.path, "plugin-data/stop-ledger/history"));
  succeeded(await home.cli(["remove", "stop-ledger", "--purge", "--yes"]), "remove");
  expect(existsSync(join(home.path, "far/stops.000001.jsonl"))).toBe(true);
});

it("knows the files of a stranger's ledger, and those that its plugin declares", async () => {
  const source = folder({
    ...pluginFiles("mine"),
    "index.js": `import { count, defineLedger, field } from "@hermes/plugin-sdk/ledger";
const ledger = defineLedger({ name: "mine", description: "For a test", command: "mine",
  file: "calls.jsonl", title: "Calls", noun: "call", row: { tool: field.label(80, "unknown") },
  record: { post_tool_call: { reads: [], row: () => ({}) } },
  groups: { tools: "tool" }, summary: { calls: count() }, recent: ["tool"] });
export default { ...ledger, files: [...ledger.files, "cache/", "*.bin"] };`,
  });
  const written = [
    "calls.jsonl",
    "history/calls.000001.jsonl",
    "cache/a/.b",
    "x.bin",
    ".x.bin.tmp",
  ];
  const own = ["calls.old.jsonl", "history/calls.000001 copy.jsonl", "mine/x.bin"];
  const paths = [...written, ...own].map((path) => [`plugin-data/mine/${path}`, "x"]);
  const home = folder(Object.fromEntries(paths));
  succeeded(await home.cli(["add", "--yes", source.path]), "add");
  succeeded(await home.cli(["remove", "mine", "--purge", "--yes"]), "remove");
  expect(filesOf(home, "mine")).toEqual(own);
});

it("deletes the shared record of turns only with the last plugin that needs it", async () => {
  const record = `plugin-data/_turns/${"a".repeat(24)}.json`;
  const home = folder({ [record]: "x", "plugin-data/thumbs-fix/repairs.json": "" });
  succeeded(await home.cli(["add", "--yes", "reaction-feedback"]), "add");
  succeeded(await home.cli(["remove", "thumbs-fix", "--purge", "--yes"]), "remove");
  expect(home.read(record)).toBe("x");
  succeeded(await home.cli(["remove", "reaction-feedback", "--purge", "--yes"]), "remove");
  expect(readdirSync(join(home.path, "plugin-data"))).toEqual([]);
});
