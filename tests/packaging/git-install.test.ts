import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { useFolders } from "../cli/support.ts";
import { pluginNames } from "../hosts/support/plugins.ts";
import { repository } from "../hosts/support/process.ts";
import { asUser, copyRepository, emptyRegistry, scopeAt } from "./support.ts";

const folder = useFolders();
const project = folder({ "package.json": "{}" });
const registry = await emptyRegistry();
const env = scopeAt(registry.url);
const cli = (...args: string[]) =>
  asUser(project.path, [join(project.path, "node_modules/.bin/hermes-plugins"), ...args], env);

const TYPED_USE = `import { Dispatcher } from "@hermes/plugin-sdk/host";
import plugin from "@hermes/stop-ledger";
new Dispatcher({ name: "mine", home: "." }).load(plugin);
// @ts-expect-error A name is text, which the compiler knows only if the types resolve.
export const name: number = plugin.name;`;

beforeAll(async () => {
  const clone = folder().path;
  await copyRepository(clone);
  await asUser(project.path, ["npm", "install", `git+${pathToFileURL(clone)}`], env);
});
afterAll(() => registry.close());

it("adds every plugin, and the doctor finds that each loads", async () => {
  const home = folder();
  await cli("add", ...pluginNames, "--yes", "--home", home.path);
  expect(home.config().plugins).toEqual({ enabled: pluginNames });
  // The doctor fails for the secrets that some plugins need.
  const report = await cli("doctor", "--home", home.path).then(({ stdout }) => stdout, String);
  expect(report.match(/ok +loads/g)).toHaveLength(pluginNames.length);
});

it("runs every plugin by --plugin, with no install", async () => {
  const home = folder();
  const recording = join(repository, "tests/fixtures/hermes-0.22/ledgers.jsonl");
  await cli(
    "replay",
    recording,
    ...pluginNames.flatMap((name) => ["--plugin", name]),
    "--home",
    home.path,
  );
  const { stdout } = await cli(
    "run",
    "/stop-log all",
    "--plugin",
    "stop-ledger",
    "--home",
    home.path,
  );
  expect(stdout).toMatch(/telegram +2 /);
});

it("writes a report page, with its script and its chart library", async () => {
  const home = folder();
  await cli(
    "report",
    "--html",
    join(home.path, "report.html"),
    "--plugin",
    "stop-ledger",
    "--home",
    home.path,
  );
  expect(home.read("report.html")).toMatch(/<script>\/\* uPlot.*"u-cursor-x".*radiogroup/s);
});

it("packs one plugin, with its types, for a project of one's own", async () => {
  const own = folder({
    "package.json": "{}",
    "use.mjs": 'import plugin from "@hermes/stop-ledger"; console.log(plugin.name);',
  });
  const { stdout: line } = await cli("pack", "stop-ledger", "--out", own.path);
  // Some shells drop a variable with such a name as the scope's.
  own.write(".npmrc", `@hermes:registry=${registry.url}\n`);
  await asUser(own.path, ["sh", "-c", line]);
  expect(readdirSync(join(own.path, "node_modules/@hermes"))).toEqual([
    "plugin-sdk",
    "stop-ledger",
  ]);
  own.write("typed.mts", TYPED_USE);
  const tsc = [process.execPath, join(repository, "node_modules/typescript/bin/tsc"), "typed.mts"];
  await asUser(own.path, [
    ...tsc,
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
  ]);
  expect((await asUser(own.path, [process.execPath, "use.mjs"])).stdout).toBe("stop-ledger\n");
});

it("exports a plugin that runs on its own", async () => {
  const [home, target] = [folder(), folder()];
  await cli("export", "stop-ledger", join(target.path, "plugins/stop-ledger"), "--home", home.path);
  expect((await cli("run", "/stop-log", "--home", target.path)).stdout).toContain("Stopped turns");
});

it("installs PostgreSQL's driver only where it is asked for", async () => {
  const hasDriver = (path: string) =>
    readdirSync(path, { recursive: true, encoding: "utf8" }).some((each) =>
      each.endsWith(join("node_modules", "pg")),
    );
  const home = folder();
  await cli("add", "stop-ledger", "--yes", "--home", home.path);
  expect([hasDriver(project.path), hasDriver(home.path)]).toEqual([false, false]);
  await cli("store", "install", "--home", home.path);
  expect(hasDriver(home.path)).toBe(true);
  // Only the driver can find this fault, and it does so before it connects.
  home.write(".env", "HERMES_PLUGINS_STORE=postgres://127.0.0.1/none?keep_days=0\n");
  await expect(cli("run", "/stop-log", "--home", home.path)).rejects.toThrow("keep_days is not");
});

it("scaffolds a plugin that installs, passes its test and builds", async () => {
  await cli("new", "tool-guard", "--kind", "plugin");
  const made = join(project.path, "tool-guard");
  for (const step of [["install"], ["test"], ["run", "build"]]) {
    await asUser(made, ["npm", ...step], env);
  }
  const home = folder();
  await cli("add", made, "--yes", "--home", home.path);
  expect((await cli("run", "/tool-guard", "--home", home.path)).stdout).toContain("Tool calls: 0");
});

it("made no request for the scope in all that, though one would have been seen", async () => {
  expect(registry.requests).toEqual([]);
  await expect(asUser(project.path, ["npm", "view", "@hermes/absent"], env)).rejects.toThrow("404");
  expect(registry.requests).toEqual(["/@hermes/absent"]);
});
