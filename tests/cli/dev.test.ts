import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { FakeHermes } from "../../packages/host-hermes/test/support/index.ts";
import { succeeded } from "../hosts/support/process.ts";
import { draftFiles, keepRunning } from "./dev-session.ts";
import { CliHome, useFolders } from "./support.ts";

const folder = useFolders();
const CONFIG = { "config.yaml": "# mine\nmodel: x\n" };
const SLOW = { timeout: 180_000 };
const save = (source: CliHome, greeting: string, more?: string): void =>
  source.write("src/index.ts", draftFiles(greeting, more)["src/index.ts"] ?? "");
const call = (at: number, user_message: string): string =>
  JSON.stringify({ at, hook: "pre_llm_call", kwargs: { user_message } });

function fakeHermes(): [FakeHermes, CliHome] {
  const hermes = new FakeHermes();
  onTestFinished(() => hermes.close());
  return [hermes, new CliHome(hermes.home)];
}

describe("dev", SLOW, () => {
  it("replays a recording for each version that loads, and leaves nothing", async () => {
    const [home, scratch] = [folder(CONFIG), folder()];
    const source = folder({ ...draftFiles("one"), calls: `${call(0, "hi")}\n${call(1, "throw")}` });
    const before = home.snapshot();
    const args = ["dev", source.path, "--replay", join(source.path, "calls")];
    const dev = keepRunning(home, args, { TMPDIR: scratch.path });
    await dev.shows("message text");
    await dev.shows('1970-01-01 00:00:00 event   draft: pre_llm_call {"user_message":"hi"}');
    await dev.shows("info    draft: deciding");
    await dev.shows('verdict draft: pre_llm_call {"context":"one"}');
    await dev.shows(`${source.path}/src/fail.ts:3:9`);
    save(source, '"');
    await dev.shows("src/index.ts:3:");
    await dev.shows("The last good version stays.");
    save(source, "two", "prompt: fail(),");
    await dev.shows("cannot be loaded: on purpose");
    await dev.shows("src/fail.ts:3:9");
    save(source, "three");
    await dev.shows('{"context":"three"}');
    expect((await dev.stop()).code).toBe(0);
    expect([home.snapshot(), scratch.snapshot()]).toEqual([before, {}]);
  });

  it.each(["SIGINT", "SIGHUP", "SIGKILL"] as const)(
    "leaves the home as it was after %s",
    async (signal) => {
      const home = folder(CONFIG);
      const before = home.snapshot();
      const dev = keepRunning(home, ["dev", folder(draftFiles("one")).path], {
        TMPDIR: folder().path,
      });
      await dev.shows("Waiting for Hermes to load draft");
      expect((await home.cli(["run", "/greet"])).stdout).toBe("one\n");
      expect((await home.cli(["update"])).stderr).toMatch(/dev is running .* stop it first/);
      await dev.stop(signal);
      if (signal === "SIGKILL")
        expect((await home.cli(["list"])).stderr).toContain("Putting right");
      expect(home.snapshot()).toEqual(before);
    },
  );

  it("stands in for an installed plugin in a running Hermes, and hands back to it", async () => {
    const [hermes, home] = fakeHermes();
    await hermes.add("draft", `commands: { greet: { description: "", run: () => "installed" } }`);
    home.enable("draft");
    hermes.start();
    expect(await hermes.command("greet")).toBe("installed");
    const greeting = () => expect.poll(() => hermes.command("greet"), { timeout: 30_000 });
    const dev = keepRunning(home, ["dev", folder(draftFiles("one")).path]);
    await dev.shows("Hermes has draft.");
    await greeting().toBe("one");
    await dev.shows('result  draft: /greet "one"');
    await dev.stop();
    await greeting().toBe("installed");
  });

  it("uses the plugin's own libraries, and waits for a first version that compiles", async () => {
    const source = folder({
      "node_modules/old/index.js":
        'exports.word = require("node:fs").readFileSync(__dirname + "/word", "utf8");',
      "node_modules/old/word": "from a library",
      "src/index.ts": 'import "./later.ts";',
      calls: call(0, "hi"),
    });
    const dev = keepRunning(folder(), ["dev", source.path, "--replay", join(source.path, "calls")]);
    await dev.shows('Could not resolve "./later.ts"');
    await dev.shows("Waiting for you to save a correction.");
    const files = draftFiles("one");
    source.write("src/fail.ts", files["src/fail.ts"]);
    source.write(
      "src/index.ts",
      `import { word } from "old";${files["src/index.ts"].replace('"one"', "word")}`,
    );
    await dev.shows('{"context":"from a library"}');
    await dev.stop();
  });

  it.each([
    [{ "plugins/draft/plugin.yaml": "name: draft" }, /holds another plugin/],
    [{ "config.yaml": "plugins: { disabled: [draft] }" }, /is disabled/],
  ])("refuses a home with %j", async (files, message) => {
    const home = folder(files);
    const before = home.snapshot();
    const { code, stderr } = await home.cli(["dev", folder(draftFiles("one")).path]);
    expect([code, home.snapshot()]).toEqual([1, before]);
    expect(stderr).toMatch(message);
  });
});

it("replay prints verdicts, and where a plugin threw", async () => {
  const home = folder({
    calls: `${call(0, "hi")}\n${call(1, "throw")}`,
    "plugin.mjs": `import { definePlugin } from "${new URL("../../packages/plugin-sdk/dist/index.js", import.meta.url)}";
export default definePlugin({ name: "a", description: "A", decisions: { pre_llm_call: { reads: ["user_message"],
  decide: ({ user_message }) => user_message === "hi" ? { context: "ho" } : null.x } } });`,
  });
  const args = ["replay", "calls", "--plugin", "./plugin.mjs"];
  const { stdout, stderr } = await home.cli(args, { cwd: home.path });
  expect(stdout).toMatch(/^1970-01-01 00:00:00 verdict pre_llm_call: {"context":"ho"}\nReplayed/);
  expect(stderr).toContain("plugin.mjs:3:");
});

it("logs and doctor show prints, stacks and schedules, until remove", SLOW, async () => {
  const [hermes, home] = fakeHermes();
  await hermes.add(
    "noisy",
    `schedules: { digest: { cron: "0 8 * * *", run() {} } },
    commands: {
      talk: { description: "", run(_, ctx) { ctx.log.info("said\\nmore"); console.log("\\u001b[2Jprinted"); } },
      later: { description: "", run() { setTimeout(function stray() { null.x; }); } },
      fail: { description: "", run: function failing() { throw new Error("on purpose"); } },
    }`,
  );
  await hermes.add("broken", `commands: { broken: { description: "", run() {} } }`);
  home.write("broken.mjs", '\nthrow new Error("at import");');
  hermes.start();
  await hermes.command("talk");
  const logs = keepRunning(home, ["logs", "-f"]);
  await logs.shows("info    noisy: said\n  more\n");
  await logs.shows("debug   noisy: \\u001b[2Jprinted\n");
  await hermes.command("later");
  await logs.shows("error   noisy: uncaught error");
  await logs.shows("stray");
  await hermes.command("broken");
  await logs.shows("error   broken: load failed");
  await logs.shows("broken.mjs:2:7");
  await hermes.command("fail");
  await logs.shows("error   noisy: /fail failed: on purpose");
  expect((await logs.stop()).code).toBe(0);
  await hermes.stop();

  expect((await home.cli(["logs", "noisy", "-n", "1"])).stdout).toMatch(/^\S+ \S+ error .*\/fail/);
  expect((await home.cli(["logs", "noisey"])).stderr).toContain("did you mean noisy?");
  const { stdout } = await home.cli(["doctor"]);
  expect(stdout).toMatch(/\/fail .*\n +Error: on purpose\n +at .*failing.*noisy\.mjs:\d+/);
  expect(stdout).toMatch(/schedule digest \(0 8 \* \* \*\) has not run yet; next run \S+ 08:00/);

  const file = join(home.path, "node-plugins/logs/noisy.jsonl");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const added = folder({ "node-plugins/logs/stop-ledger.jsonl": "said" });
  succeeded(await added.cli(["remove", "--purge", "--yes", "stop-ledger"]), "remove");
  expect(existsSync(join(added.path, "node-plugins"))).toBe(false);
});

it("doctor says how to name an owner where nobody qualifies", async () => {
  const [hermes, home] = fakeHermes();
  await hermes.add("any", "");
  hermes.start({ telegram: { allow_from: ["7", "8"] } });
  await expect.poll(() => hermes.status()?.access?.length, { timeout: 30_000 }).toBeTruthy();
  const { stdout } = await home.cli(["doctor"]);
  expect(stdout).toMatch(/nobody on telegram is an owner.*\n +fix: .*allow_admin_from/);
});
