import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { pluginFiles, useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000 });
const folder = useFolders();
const withCode = (code: string) => folder({ ...pluginFiles("odd"), "index.js": code }).path;

async function refusal(args: string[], files: Record<string, string> = {}): Promise<string> {
  const home = folder(files);
  const before = home.snapshot();
  const { code, stderr } = await home.cli(args, {
    env: { HERMES_PLUGINS_LOAD_SECONDS: args.includes("-y") ? "1" : "" },
  });
  expect(home.snapshot()).toEqual(before);
  return `${code} ${stderr}`;
}

it.each([
  [["add"], /^2 .*usage/],
  [["add", "stop-ledger", "--force"], /^2 .*Unknown option '--force'/],
  [["add", "stop-leger"], /^2 .*did you mean stop-ledger/],
  [["add", "./nowhere"], /^1 .*no folder or tarball/],
  [["add", "stop-ledger", "--home="], /^2 .*--home is empty/],
  [["list", "--profile", "absent"], /^1 .*no profile/],
  [["remove", "../plugins"], /^2 .*no plugin's name/],
  [["remove", "stop-ledger"], /^1 .*not installed/],
  [["replay", "docs", "--plugin", "stop-ledger"], /^2 .*is a folder; name the recordings/],
  [["--plugin", "stop-ledger", "stop-ledger"], /^2 .*run \/stop-log --plugin stop-ledger/],
  [["frobnicate"], /^2 .*neither a command nor an installed plugin/],
])("refuses %j", async (args, message) => {
  expect(await refusal(args)).toMatch(message);
});

it("refuses a config.yaml that cannot be read", async () => {
  expect(await refusal(["add", "stop-ledger", "--yes"], { "config.yaml": "a: [" })).toMatch(
    /^1 .*config.yaml.*line 1/,
  );
});

it("undoes everything when the last step, config.yaml, fails", async () => {
  const files = {
    "config.yaml": "plugins:\n  enabled: &shared [a]\nother: *shared\n",
    "plugins/stop-ledger/__init__.py": "# theirs",
  };
  expect(await refusal(["add", "stop-ledger", "--yes", "--replace"], files)).toMatch(
    /^1 .*anchor/s,
  );
});

it("undoes the half-made renames of an add that was killed", async () => {
  const home = folder({
    "replaced-plugins/x/__init__.py": "# theirs",
    "plugins/x/bridge.json": "{}",
    ".hermes-plugins-work/node-plugins/package.json": "{}",
    ".hermes-plugins-work/journal.json": JSON.stringify([
      ["plugins/x", "replaced-plugins/x"],
      [".hermes-plugins-work/plugins/x", "plugins/x"],
      [".hermes-plugins-work/node-plugins/package.json", "node-plugins/package.json"],
    ]),
  });
  expect((await home.cli(["doctor"])).stdout).toContain("was cut short");
  await home.cli(["update"]);
  expect(Object.keys(home.snapshot()).sort()).toEqual([
    "plugins",
    "plugins/x",
    "plugins/x/__init__.py",
  ]);
});

it("runs none of a stranger's code before a yes", async () => {
  const mark = join(folder().path, "ran");
  const path = withCode(`import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(mark)}, "")`);
  expect(await refusal(["add", path])).toMatch(/^1 .*runs its code.*pass --yes/s);
  expect(existsSync(mark)).toBe(false);
  expect(await refusal(["add", path, "--yes"])).toMatch(/^1 .*is not a plugin/s);
  expect(existsSync(mark)).toBe(true);
});

it("refuses a plugin for a newer contract", async () => {
  expect(await refusal(["add", "--yes", withCode("export default { contract: 99 }")])).toMatch(
    /^1 .*contract 99/s,
  );
});

it("refuses a plugin that never finishes loading", async () => {
  expect(await refusal(["add", "-y", withCode("for (;;);")])).toMatch(/^1 .*takes over 1 s/s);
});

it("refuses a file that is no tarball", async () => {
  const path = join(folder({ "x.tgz": "text" }).path, "x.tgz");
  expect(await refusal(["add", "--yes", path])).toMatch(/^1 .*not a package from "npm pack"/s);
});
