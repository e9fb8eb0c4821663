import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { loadPackages } from "../../tooling/release/packages.ts";
import { succeeded } from "../hosts/support/process.ts";
import { CliHome, cliPath, useFolders } from "./support.ts";

// Installs are slow on a busy machine.
vi.setConfig({ testTimeout: 300_000 });

const folder = useFolders();

it.concurrent("gives up on a silent pipe, and leaves no folder of a new home", async () => {
  const parent = folder();
  const args = [cliPath, "add", "stop-ledger", "--home", join(parent.path, "a", "b")];
  const env = { ...process.env, HERMES_BIN: join(parent.path, "no-hermes") };
  const child = spawn(process.execPath, args, { env, stdio: ["pipe", "ignore", "pipe"] });
  const [messages, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect([code, messages.join("")]).toEqual([
    1,
    expect.stringMatching(/does not exist yet.*pass --yes/s),
  ]);
  expect(parent.snapshot()).toEqual({});
});

it.concurrent("advises after add, says why a report may be incomplete, and restores node-plugins", async () => {
  const home = folder({ ".env": "TELEGRAM_BOT_TOKEN=1:x\n" });
  const { stderr } = succeeded(await home.cli(["add", "--yes", "stop-ledger"]), "add");
  expect(stderr).toContain("command_menu.max_commands: 100");
  expect(stderr).toContain(`HERMES_HOME='${home.path}' hermes gateway restart`);

  const report = async () => succeeded(await home.cli(["run", "/stop-log", "--json"]), "run");
  expect((await report()).stderr).toBe("");
  const status = { version: 1, node: { trouble: "Node was not found" }, plugins: {} };
  home.write("node-plugins/status/gateway.json", JSON.stringify(status));
  expect((await report()).stderr).toMatch(/missed events: Hermes had no Node.*doctor stop-ledger/);
  // As the released bridge writes it, from a process that is still there.
  const record = { last_fired: {}, errors: 0, dropped: 0, unconfirmed: 0, set_aside: null };
  const running = { ...status, pid: process.pid, node: {}, plugins: { "stop-ledger": record } };
  home.write("node-plugins/status/gateway.json", JSON.stringify(running));
  home.write(".env", 'B="x" y\nA="x\nC="\'x\'"\n');
  const { stdout } = await home.cli(["doctor"]);
  expect(stdout).toMatch(/bridge of an earlier release.*\n +fix: .*hermes gateway restart/);
  expect(stdout.match(/\w+(?= in .env does not end with its quote)/g)).toEqual(["B", "A"]);
  home.write("config.yaml", "plugins: {enabled: []}");
  const disabled = await report();
  expect(disabled.stderr).toContain("it is not enabled");
  expect(JSON.parse(disabled.stdout).row_count).toBe(0);

  rmSync(join(home.path, "node-plugins"), { recursive: true });
  succeeded(await home.cli(["update"]), "update");
  expect(JSON.parse((await report()).stdout).ledger).toBe("stop-ledger");
});

it("stops a replay whose rows cannot be written", async () => {
  const calls = [1, 1e9].map((at) => ({ at, hook: "agent_loop_stopped" }));
  const home = folder({
    "calls.json": JSON.stringify(calls),
    "plugin-data/stop-ledger/stops.jsonl/in-the-way": "",
  });
  const file = join(home.path, "calls.json");
  expect(await home.cli(["replay", file, "--plugin", "stop-ledger"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/cannot write.*the replay was stopped/s),
  });
});

it("says that a mistyped home does not exist", async () => {
  const home = new CliHome(join(folder().path, "typo"));
  const { stderr } = await home.cli(["run", "/stop-log", "--plugin", "stop-ledger"]);
  expect(stderr).toContain("There is no home at");
});

it("claims no removal or restart when only data is purged", async () => {
  const home = folder({ "plugin-data/stop-ledger/stops.jsonl": "" });
  expect(await home.cli(["remove", "stop-ledger", "--purge", "--yes"])).toMatchObject({
    stdout: expect.stringContaining("Purged the data of stop-ledger"),
    stderr: "",
  });
});

it("offers every plugin of the workspace, and no other package", async () => {
  const names = (await loadPackages()).flatMap(({ plugin }) => plugin?.name ?? []);
  expect((await folder().cli(["list"])).stderr).toContain(`You can add: ${names.join(", ")}\n`);
});

it("unpacks over stale packages, and mends a damaged archive with update", async () => {
  const home = folder();
  succeeded(await home.cli(["add", "--yes", "stop-ledger"]), "add");
  home.write("node-plugins/node_modules/@hermes/stop-ledger/dist/index.js", "export default 1");
  home.write("node-plugins/node_modules/.archive-checksum", "of another install");
  expect(await home.cli(["run", "/stop-log"])).toMatchObject({ code: 0, stderr: "" });

  home.write("plugins/.node-plugins.tgz", "cut short");
  const { stderr } = succeeded(await home.cli(["update"]), "update");
  expect(stderr).toMatch(/Cannot unpack .*node-plugins.tgz/);
  rmSync(join(home.path, "node-plugins"), { recursive: true });
  expect(await home.cli(["run", "/stop-log"])).toMatchObject({ code: 0, stderr: "" });
});
