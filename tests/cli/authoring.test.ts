import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { repository, run, succeeded } from "../hosts/support/process.ts";
import { CliHome, pluginFiles, useFolders } from "./support.ts";

const folder = useFolders();

describe("export", () => {
  it("carries lazy libraries and their licences, and no path of this machine", async () => {
    const [home, target] = [folder(), folder({ ".git/HEAD": "" })];
    succeeded(await home.cli(["export", "thumbs-fix", target.path]), "export");
    const code = readdirSync(join(target.path, "node/plugin"))
      .map((name) => target.read(`node/plugin/${name}`))
      .join("\n");
    expect(code).toContain("function structuredPatch(");
    expect(code).not.toMatch(/node_modules|\.\.\/\.\.\//);
    expect(target.read("THIRD-PARTY-NOTICES.txt")).toMatch(/== diff .*== zod /s);
  });

  it("supplies the SDK, and keeps the author's part of the catalog entry", async () => {
    const [home, target] = [folder(), folder()];
    const hooks = "hooks: { pre_command: { reads: [], handle() {} } }";
    const source = folder(pluginFiles("mine", { parts: hooks }));
    succeeded(await home.cli(["export", source.path, target.path]), "export");
    const entry = "catalog-entry.yaml";
    target.write(entry, target.read(entry).replace('maintainer: ""', "maintainer: me"));
    target.write("node/plugin/stale.js", "");
    succeeded(await home.cli(["export", source.path, target.path]), "export");
    expect(parse(target.read(entry))).toMatchObject({
      name: "mine",
      maintainer: "me",
      capabilities: { provides_hooks: ["pre_command"] },
    });
    expect(target.snapshot()).not.toHaveProperty(["node/plugin/stale.js"]);

    target.write(entry, "maintainer: [me");
    const { stderr } = await home.cli(["export", source.path, target.path]);
    expect(stderr).toMatch(/catalog-entry.yaml cannot be read.*line 1/);
    expect(target.read(entry)).toBe("maintainer: [me");
  });

  it.each([
    ["a folder in use", pluginFiles("mine"), { "notes.md": "mine" }, /not an export of/],
    ["no plugin", { ...pluginFiles("odd"), "index.js": "export default 1" }, {}, /not a plugin/],
    ["a missing library", pluginFiles("odd", { before: 'import "absent";' }), {}, /"absent"/],
  ])("refuses %s", async (_what, source, present, message) => {
    const target = folder(present);
    const before = target.snapshot();
    const { code, stderr } = await folder().cli(["export", folder(source).path, target.path]);
    expect([code, target.snapshot()]).toEqual([1, before]);
    expect(stderr).toMatch(message);
  });
});

it("runs, exports and adds a CommonJS build", { timeout: 300_000 }, async () => {
  const [home, manifest] = [folder(), { type: "commonjs", exports: { require: "./index.js" } }];
  const source = folder({
    ...pluginFiles("old", { manifest }),
    "index.js": `Object.defineProperty(exports, "__esModule", { value: true });
exports.default = require("@hermes/plugin-sdk").definePlugin({ name: "old", description: "Old",
  commands: { old: { description: "Answers", run: () => "It works" } } });`,
  });
  const exported = folder();
  succeeded(await home.cli(["export", source.path, join(exported.path, "plugins/old")]), "export");
  const { stderr } = succeeded(await home.cli(["add", "--yes", source.path]), "add");
  expect(stderr).toMatch(/^Adding /);
  for (const each of [home, exported]) {
    expect((await each.cli(["run", "/old"])).stdout).toBe("It works\n");
  }
});

describe("new", () => {
  it.each([["../up"], ["report"], ["stop-ledger"], ["@hermes/mine"], ["a".repeat(33)]])(
    "refuses the name %s",
    async (name) => {
      const here = folder();
      const { code, stderr } = await here.cli(["new", name], { cwd: here.path });
      expect([code, here.snapshot()]).toEqual([2, {}]);
      expect(stderr).toContain("cannot name a plugin");
    },
  );

  it("makes a workspace package inside packages/, which the shared build builds", async () => {
    const root = folder({ "pnpm-workspace.yaml": "", "packages/.keep": "" });
    for (const part of ["packages/plugin-sdk", "tooling", "tsconfig.base.json", "node_modules"]) {
      symlinkSync(join(repository, part), join(root.path, part));
    }
    const cwd = join(root.path, "packages");
    succeeded(await root.cli(["new", "tool-guard", "--kind", "plugin"], { cwd }), "new");
    const made = new CliHome(join(cwd, "tool-guard"));
    expect(JSON.parse(made.read("package.json"))).toMatchObject({
      name: "@hermes/tool-guard",
      peerDependencies: { "@hermes/plugin-sdk": "workspace:^" },
    });
    // This stands in for `pnpm install`: the command line depends on the SDK too.
    symlinkSync(join(repository, "packages/cli/node_modules"), join(made.path, "node_modules"));
    const tsup = join(repository, "node_modules/tsup/dist/cli-default.js");
    succeeded(await run(process.execPath, [tsup], { cwd: made.path }), "tsup");
    const { stdout } = await folder().cli(["run", "/tool-guard", "--plugin", made.path]);
    expect(stdout).toContain("Tool calls: 0");
    expect(JSON.parse(made.read("dist/index.js.map")).sources).toEqual(["../src/index.ts"]);

    succeeded(await root.cli(["new", "dice", "--kind", "tool"], { cwd }), "new");
    expect(root.read("packages/dice/src/index.ts")).toMatch(/name: "dice",.*tools: {/s);
  });
});

describe("record", () => {
  const call = (at: number): string =>
    JSON.stringify({ at, hook: "post_tool_call", kwargs: { result: "😀 hi", args: { a: 1 } } });

  async function recorded(...options: string[]) {
    const now = Date.now() / 1000;
    const home = folder({ "calls.jsonl": `${call(now)}\n${call(now + 3 * 3600)}` });
    const words = ["record", "post_tool_call", "--yes", "--hours", "2", ...options];
    const { output } = succeeded(await home.cli(words), "record");
    succeeded(await home.cli(["replay", join(home.path, "calls.jsonl")]), "replay");
    const file = /plugin-data\S+jsonl/.exec(output)?.[0] ?? "";
    expect(statSync(join(home.path, file)).mode & 0o777).toBe(0o600);
    expect(output).toContain("record --stop");
    return { output, calls: home.rows(file).map(({ kwargs }) => kwargs) };
  }

  it("masks text, and ends by itself", async () => {
    const { output, calls } = await recorded();
    expect(output).toContain("It is handed no message text");
    expect(calls).toEqual([{ result: "xxxx", result_chars: 4 }]);
  });

  it("keeps text when asked, and says so", async () => {
    const { output, calls } = await recorded("--text");
    expect(output).toContain("word for word");
    expect(calls).toEqual([{ result: "😀 hi", args: { a: 1 } }]);
  });

  it.each([
    [["post_tool"], /no hook "post_tool"/],
    [["post_tool_call.name"], /no field "name"/],
    [["post_tool_call", "--hours", "soon"], /--hours takes/],
    [["post_tool_call"], /pass --yes/],
  ])("changes nothing for %j", async (words, message) => {
    const home = folder();
    expect((await home.cli(["record", ...words])).stderr).toMatch(message);
    expect(home.snapshot()).toEqual({});
  });
});

it.each([
  [
    "writing-a-ledger.md",
    ["src/index.ts", "test/index.test.ts"].map((file) => `docs/examples/interim-ledger/${file}`),
  ],
  [
    "writing-a-plugin.md",
    [
      ...["plugin", "tool"].map((kind) => `packages/cli/templates/${kind}/src/index.ts`),
      ...["weekly-spend", "redactor", "model-gate"].map(
        (name) => `docs/examples/${name}/src/index.ts`,
      ),
    ],
  ],
])("%s shows the files that tests run, and no other code", (guide, files) => {
  const read = (...path: string[]): string => readFileSync(join(repository, ...path), "utf8");
  const blocks = [...read("docs", guide).matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code]) => code);
  expect(blocks).toEqual(files.map((file) => read(file)));
});
