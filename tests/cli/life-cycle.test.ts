import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { succeeded } from "../hosts/support/process.ts";
import { pluginFiles, useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000 });
const folder = useFolders();
const ROWS = '{"ts":1000,"session":"a","platform":"telegram","cause":"stop","detail":"x"}\n';
const CONFIG =
  "\ufeff# mine\r\nmodel: x # kept\r\nplugins:\r\n  enabled: [stop-ledger, old-notes]\r\n  disabled: [notes]\r\n";

const notesParts = (more = "") => `
  needs: ["config"], replaces: ["old-notes"], userFiles: ["notes"],
  secrets: { NOTES_KEY: { description: "A key", required: true } },
  state: { version: 1, schema: z.object({}), initial: () => ({}) },
  settings: z.object({ size: z.number().default(1) }),
  cli: { description: "Routes", async run(argv, ctx) {
    await ctx.config.change([{ path: ["notes_route"], value: { prompt: "a\\nb" } }]);
    ctx.print(JSON.stringify({ argv, key: ctx.secrets.NOTES_KEY }));
    return 7;
  } },
  uninstall: (ctx) => ctx.config.change([{ path: ["notes_route"], value: undefined }]),
  ${more}`;
const notesFiles = (more = "", version = "1.0.0") =>
  pluginFiles("notes", {
    parts: notesParts(more),
    before: 'import * as z from "zod";',
    manifest: { version, scripts: { postinstall: "exit 1", prepare: "exit 1" } },
  });

describe("a home with Python plugins, from add to remove", () => {
  const notes = folder(notesFiles());
  const home = folder({
    "config.yaml": CONFIG,
    "plugins/stop-ledger/__init__.py": "# theirs\n",
    "plugins/cloned-notes/plugin.yaml": "name: old-notes\n",
    "plugin-data/stop-ledger/stops.jsonl": ROWS,
    "plugin-data/notes/notes/mine.md": "mine",
    "plugin-data/notes/cache.json": "{}",
  });
  const both = ["add", "stop-ledger", notes.path];

  it("is left alone without --replace", async () => {
    const before = home.snapshot();
    const { code, stderr } = await home.cli([...both, "--yes"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("pass --replace")]);
    expect(home.snapshot()).toEqual(before);
  });

  it("gets the plugins after their disclosure, and keeps the rest of config.yaml", async () => {
    const { stdout, stderr } = succeeded(
      await home.cli([...both, "--replace"], { input: "y\nyes\n" }),
      "add",
    );
    expect(stdout).toMatch(/One row per stopped turn.*Added stop-ledger/s);
    expect(stderr).toContain("notes needs NOTES_KEY");
    expect(home.read("config.yaml")).toBe(
      CONFIG.replace("[notes]", "[]").replace("old-notes", "notes"),
    );
    expect(readdirSync(join(home.path, "plugins"))).toEqual([
      ".node-plugins.tgz",
      "notes",
      "stop-ledger",
    ]);
    expect(home.read("replaced-plugins/stop-ledger/__init__.py")).toBe("# theirs\n");
    expect(readdirSync(join(home.path, "node-plugins/node_modules/@hermes"))).toEqual([
      "plugin-sdk",
      "stop-ledger",
    ]);
    expect(JSON.parse((await home.cli(["list", "--json"])).stdout)).toMatchObject([
      { name: "notes", enabled: true, source: notes.path },
      { name: "stop-ledger", enabled: true, commands: ["/stop-log"] },
    ]);
  });

  it("reports the Python plugin's rows", async () => {
    expect((await home.cli(["run", "/stop-log", "--now", "1060"])).stdout).toMatch(
      /telegram +1 +1 +0/,
    );
  });

  it("hands a plugin all that follows its name, its secrets and the configuration", async () => {
    home.write(".env", 'export NOTES_KEY="from file"\r\n');
    const { code, stdout } = await home.cli(["notes", "apply", "--home", "x"]);
    expect([code, JSON.parse(stdout)]).toEqual([
      7,
      { argv: ["apply", "--home", "x"], key: "from file" },
    ]);
    expect(home.config().notes_route).toEqual({ prompt: "a\nb" });
  });

  it("passes the doctor, who then finds each fault and names its fix", async () => {
    expect(await home.cli(["doctor"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No problems."),
    });
    const config = home.read("config.yaml");
    const at = Date.now() / 1000 - 7200;
    const status = { last_fired: {}, errors: 2, dropped: 3, unconfirmed: 0, set_aside: null };
    const faults = {
      ".env": "HERMES_PLUGINS_NODE=/nowhere/node",
      "config.yaml":
        "plugins: {enabled: [stop-ledger], isolation: host, entries: {notes: {settings: {size: big}}}}",
      "plugin-data/notes/plugin-state.json": "{",
      "plugin-data/notes/door.lock/mine.md": "no lock",
      "plugin-data/notes/plugin-state.json.lock/0-0-gone-x": "",
      "node-plugins/node_modules/@hermes/stop-ledger/dist/index.js": "process.exit(0)",
      "node-plugins/status/gateway.json": JSON.stringify({
        version: 1,
        role: "gateway",
        updated_at: at,
        hooks: ["pre_llm_call"],
        node: { trouble: "Node was not found; install it" },
        plugins: {
          "stop-ledger": { ...status, last_error: { at, where: "start", message: "boom" } },
        },
      }),
    };
    for (const [path, text] of Object.entries(faults)) home.write(path, text);
    const { code, stdout } = await home.cli(["doctor"]);
    home.write("config.yaml", config);
    expect(code).toBe(1);
    expect(home.read("plugin-data/notes/door.lock/mine.md")).toBe("no lock");
    for (const finding of [
      /nowhere\/node, which cannot be run\n +fix: install Node/,
      /isolation is "host"/,
      /had no Node 2 h ago: Node was not found; install it\n +fix: see Hermes' log/,
      /not enabled\n +fix: HERMES_HOME=.* hermes plugins enable notes/,
      /a setting is wrong \(size/,
      /plugin-state.json is damaged.*\n +fix: repair it/,
      /cleared the lock/,
      /NOTES_KEY is not set/,
      /importing it ends the process\n +fix: .* update stop-ledger/,
      /never fires agent_loop_stopped\n +fix: update Hermes/,
      /2 errors, the last in start 2 h ago: boom/,
      /3 events dropped/,
    ]) {
      expect(stdout).toMatch(finding);
    }
  });

  it("asks before an update that discloses more, and repairs what was damaged", async () => {
    const grown = notesFiles('privacy: { sends: ["Everything"] }', "1.1.0");
    for (const [path, text] of Object.entries(grown)) notes.write(path, text);
    const { stdout, stderr } = succeeded(await home.cli(["update"], { input: "y\n" }), "update");
    expect(stderr).toContain("The disclosure of notes has changed");
    expect(stdout).toMatch(/Everything.*Updated notes from 1.0.0 to 1.1.0/s);
    expect(readdirSync(join(home.path, "node-plugins/tarballs"))).toHaveLength(3);
    expect((await home.cli(["run", "/stop-log"])).stdout).toMatch(/not recording/i);
  });

  it("purges only after a yes, spares the user's notes and takes back the plugin's routes", async () => {
    rmSync(notes.path, { recursive: true });
    const refused = await home.cli(["remove", "notes", "--purge"], { input: "n\n" });
    expect([refused.code, refused.stdout]).toEqual([
      1,
      expect.stringMatching(/To delete: .*plugin-state.json /),
    ]);
    expect(home.read("plugin-data/notes/plugin-state.json")).toBe("{");
    succeeded(await home.cli(["remove", "notes", "--purge", "--yes"]), "remove");
    expect(readdirSync(join(home.path, "plugin-data/notes"))).toEqual([
      "cache.json",
      "door.lock",
      "notes",
    ]);
    expect(home.config()).not.toHaveProperty("notes_route");
    expect(existsSync(join(home.path, "node-plugins/node_modules/hermes-test-notes"))).toBe(false);
  });

  it("keeps every row on remove, and says how to restore the Python plugin", async () => {
    const { stdout } = succeeded(await home.cli(["remove", "stop-ledger"]), "remove");
    expect(stdout).toContain(
      `mv '${home.path}/replaced-plugins/stop-ledger' '${home.path}/plugins/stop-ledger'`,
    );
    expect(home.read("plugin-data/stop-ledger/stops.jsonl")).toBe(ROWS);
    expect(home.read("config.yaml")).toBe(CONFIG.replace(/\[.*\]/g, "[]"));
    expect(readdirSync(join(home.path, "plugins"))).toEqual([]);
  });
});
