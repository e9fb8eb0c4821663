import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { pluginFiles, useFolders } from "../cli/support.ts";
import { Home } from "./support/home.ts";
import { useHermes } from "./support/index.ts";
import { succeeded } from "./support/process.ts";
import { buildsForSlowSuite } from "./support/quick.ts";

const STOPS = "plugin-data/stop-ledger/stops.jsonl";
const ROW = '{"ts":1000,"session":"a","platform":"matrix","cause":"stop","detail":"x"}\n';
const OFFLINE = { env: { npm_config_offline: "true" } };

// Hermes' backup leaves out every folder named "checkpoints".
const stranger = useFolders()({
  ...pluginFiles("greeter", {
    before: 'import { readFileSync } from "node:fs";',
    parts: `commands: { greet: { description: "Greets", run: () =>
      readFileSync(new URL("checkpoints/greeting.txt", import.meta.url), "utf8") } }`,
  }),
  "checkpoints/greeting.txt": "Hello from an asset",
});

describe.each(buildsForSlowSuite())("Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["stop-ledger", stranger.path],
    files: { [STOPS]: ROW },
    start: false,
  });
  const run = async (args: string[], env = {}) =>
    succeeded(await hermes.run(args, { env }), args.join(" "));

  it("runs the plugins, on their data, after a backup and an import", async () => {
    const { root, home } = hermes.scratch;
    const [zip, restored] = [join(root, "backup.zip"), join(root, "restored")];
    await run(["backup", "-o", zip]);
    // An import into the default home would install a service on this machine.
    await run(["import", "--force", zip], { HERMES_HOME: restored });
    rmSync(home, { recursive: true });
    renameSync(restored, home);
    expect(existsSync(join(home, "node-plugins/node_modules"))).toBe(false);

    await hermes.gateway.start();
    const chat = hermes.telegram.dm();
    expect((await chat.ask("/greet")).text).toBe("Hello from an asset");
    expect((await chat.ask("/stop-log all")).text).toContain("matrix");
    await hermes.gateway.stop();
  });

  // Before 0.22, --clone copies no plugin's folder, so nothing of ours is in such a profile.
  it.skipIf(!build.managesPackages)("serves a clone, which keeps its own data", async () => {
    await run(["profile", "create", "work", "--clone", "--no-alias"]);
    const work = new Home(join(hermes.home.path, "profiles", "work"));
    expect(existsSync(join(work.path, "node-plugins"))).toBe(false);
    const cli = async (...args: string[]) =>
      succeeded(await work.cli(args, OFFLINE), args.join(" ")).stdout;

    expect(JSON.parse(await cli("list", "--json"))).toMatchObject([
      { name: "greeter", enabled: true, source: stranger.path },
      { name: "stop-ledger", enabled: true },
    ]);
    expect(await cli("run", "/greet")).toContain("Hello from an asset");
    expect(JSON.parse(await cli("run", "/stop-log all", "--json")).row_count).toBe(0);
    expect(await cli("report", "all")).not.toContain("matrix");
    expect((await work.cli(["doctor"])).stdout.match(/ok +loads/g)).toHaveLength(2);
    expect(await cli("update")).toContain("is up to date");
    await cli("remove", "greeter", "stop-ledger", "--purge", "--yes");
    expect(hermes.home.read(STOPS)).toBe(ROW);
    expect((await hermes.home.cli(["run", "/greet"])).stdout).toContain("Hello from an asset");
  });
});
