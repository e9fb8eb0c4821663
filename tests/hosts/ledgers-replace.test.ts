import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { addPlugins, buildsForSlowSuite, succeeded, useHermes } from "./support/index.ts";
import { filesHolding, ledgerFile, waitForRow } from "./support/ledgers.ts";

const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/python-ledger/${name}`, import.meta.url), "utf8");
const FOLDER = "plugins/error-ledger";
const FILE = ledgerFile("error-ledger");

const builds = buildsForSlowSuite();

describe.each(builds)("replacing a Python ledger in Hermes $version", (build) => {
  const hermes = useHermes(build, {
    config: { plugins: { enabled: ["error-ledger"] } },
    files: {
      [`${FOLDER}/plugin.yaml`]: fixture("plugin.yaml"),
      [`${FOLDER}/__init__.py`]: fixture("__init__.py"),
    },
  });
  const statuses = () => hermes.home.rows(FILE).map(({ status }) => status);
  const report = async () => (await hermes.telegram.dm().ask("/errors")).text;

  async function failTurn(status: number): Promise<void> {
    // Once only: after a restart, Hermes takes up recent turns again.
    const errors = [{ error: { status } }];
    hermes.model.when(`Fail with ${status}`, () => errors.pop());
    await hermes.telegram.group({ id: -status }).ask(`Fail with ${status}`);
    await waitForRow(hermes.home, "error-ledger", { status });
  }

  it("starts with a row written by Python", async () => {
    await failTurn(400);
    expect(await report()).toBe("Python saw 400");
  });

  it("refuses to add over it without --replace", async () => {
    const config = hermes.home.read("config.yaml");
    const { code, stderr } = await hermes.home.cli(["add", "--yes", "error-ledger"]);
    expect(code).toBe(1);
    expect(stderr).toContain("--replace");
    expect(hermes.home.read(`${FOLDER}/__init__.py`)).toBe(fixture("__init__.py"));
    expect(hermes.home.read("config.yaml")).toBe(config);
  });

  it("keeps its rows through add --replace, and those it writes until the restart", async () => {
    await addPlugins(hermes.home, ["--replace", "error-ledger"]);
    await failTurn(405);
    const written = hermes.home.read(FILE);
    await hermes.gateway.restart();
    await failTurn(410);
    expect(await report()).toMatch(/^mock-model +3 /m);
    expect(statuses()).toEqual([400, 405, 410]);
    expect(hermes.home.read(FILE).startsWith(written)).toBe(true);
    const [python, , ours] = hermes.home.rows(FILE).map((row) => Object.keys(row));
    expect(ours).toEqual([...python, "call"]);
  });

  it("keeps them through an update under the running gateway", async () => {
    succeeded(await hermes.home.cli(["update", "--yes"]), "update");
    await failTurn(422);
    expect(await report()).toMatch(/^mock-model +4 /m);
    expect(statuses()).toEqual([400, 405, 410, 422]);
  });

  it("keeps them through remove, and the restored Python plugin reads them all", async () => {
    const { home, gateway } = hermes;
    const written = home.read(FILE);
    const { output } = succeeded(await home.cli(["remove", "error-ledger"]), "remove");
    await gateway.stop();
    expect(home.read(FILE)).toBe(written);
    expect(readdirSync(join(home.path, "plugins"))).toEqual([]);

    const source = filesHolding(home.path, "Python saw").find((path) => path.endsWith(".py"));
    const setAside = dirname(source ?? "");
    expect(output).toContain(setAside);
    expect(existsSync(join(setAside, "plugin.yaml"))).toBe(true);
    renameSync(setAside, join(home.path, FOLDER));
    home.enable("error-ledger");
    await gateway.start();
    expect(await report()).toBe("Python saw 400, 405, 410, 422");
  });
});
