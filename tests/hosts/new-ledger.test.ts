// docs/writing-a-ledger.md from its first line to its last, in a folder outside the repository.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { CliHome, cliPath, pluginFiles, useFolders } from "../cli/support.ts";
import { asUser, emptyRegistry, scopeAt, startVerdaccio } from "../packaging/support.ts";
import { buildsForSlowSuite, needs, useHermes, waitFor } from "./support/index.ts";
import { filesHolding } from "./support/ledgers.ts";
import { repository, succeeded } from "./support/process.ts";

const PACKAGE = "@you/interim-ledger";
const folder = useFolders();
const store = folder();
const registry = await startVerdaccio(store.path);
const ours = await emptyRegistry();
const env = {
  ...scopeAt(ours.url),
  "npm_config_@you:registry": registry.url,
  [`npm_config_${registry.url.slice("http:".length)}/:_authToken`]: "none",
  npm_config_prefer_offline: "true",
};
const work = folder();
const project = new CliHome(join(work.path, "interim-ledger"));
const npm = (...args: string[]) => asUser(project.path, ["npm", ...args], env);
const copyIn = (source: string): void => {
  for (const part of ["src", "test"]) {
    cpSync(join(source, part), join(project.path, part), { recursive: true });
  }
};

beforeAll(async () => {
  await asUser(work.path, [process.execPath, cliPath, "new", PACKAGE], env);
  await npm("install", "--no-audit", "--no-fund");
});
afterAll(() => Promise.all([registry.close(), ours.close()]));

it("scaffolds a package whose types resolve and whose test passes", async () => {
  expect((await npm("test")).stdout).toMatch(/1 passed/);
  project.write("src/index.ts", project.read("src/index.ts").replace('"status"', '"statsu"'));
  await expect(npm("test")).rejects.toThrow(/error TS.*statsu/);
});

it("tests and publishes the guide's ledger", async () => {
  copyIn(join(repository, "docs/examples/interim-ledger"));
  expect((await npm("test")).stdout).toMatch(/1 passed/);
  await npm("publish", `--registry=${registry.url}`, "--provenance=false");
  const held = readdirSync(join(store.path, "storage"), { recursive: true, encoding: "utf8" });
  expect(held.filter((path) => path.endsWith(".tgz"))).toEqual([
    `${PACKAGE}/interim-ledger-0.1.0.tgz`,
  ]);
});

it("shows all of its metrics in the report", async () => {
  const row = (turn: string, chars: number) =>
    JSON.stringify({ ts: 9000, turn, model: "m", chars });
  const rows = [row("1", 10), row("1", 30), row("2", 80)].join("\n");
  const home = folder({ "plugin-data/interim-ledger/interim.jsonl": rows });
  const args = ["report", "--now", "9120", "--plugin", project.path];
  const { stdout } = succeeded(await home.cli(args), "report");
  const figures = ["messages +3", "turns +2", "per turn +1.5", "median chars +30", "last +2m ago"];
  expect(stdout).toMatch(new RegExp(figures.join(" .*\\n +")));
  expect(stdout).toMatch(/^model +messages +turns +per turn +median chars\nm +3 +2 +1.5 +30$/m);
});

const builds = buildsForSlowSuite();

describe.each(builds)("Hermes $version", (build) => {
  const hermes = useHermes(build, { start: false });
  const cli = async (...args: string[]) =>
    succeeded(await hermes.home.cli(args, { env, cwd: work.path }), args.join(" "));
  const recordings = join("plugin-data", "hook-recorder");
  const talk = async (): Promise<void> => {
    const toolCalls = [{ name: "terminal", args: { command: "echo marmalade" } }];
    hermes.model.reset();
    hermes.model.when("look", { text: "Checking the marmalade.", toolCalls }, "All done.");
    await hermes.telegram.dm().ask("look for marmalade", /All done/);
  };
  let recording = "";

  it("adds it, and it answers its command", async () => {
    await cli("add", PACKAGE, "--yes");
    expect(ours.requests).toEqual([]);
    const words = ["pre_llm_call", "post_tool_call", "--plugin", "./interim-ledger", "--yes"];
    recording = /Recording to .*?(plugin-data.*)/.exec((await cli("record", ...words)).stdout)?.[1];
    await hermes.gateway.start();
    await talk();
    const { text } = await hermes.telegram.dm().ask("/interim-log wide", /Mid-turn messages/);
    expect(text).toMatch(
      build.has("on_interim_message") ? / 1 +1 +1\.0 +23 / : /Not recording.*on_interim_message/,
    );
  });

  it("records the turn with its text masked", async () => {
    const hooks = () => hermes.home.rows(recording).map(({ hook }) => hook);
    await waitFor(
      () => hooks().includes("post_tool_call"),
      () => `a tool call in ${hooks()}`,
    );
    expect(hermes.home.rows(recording)[0]).toMatchObject({
      hook: "pre_llm_call",
      kwargs: { user_message: expect.stringMatching(/^x{18,}$/), platform: "telegram" },
      origin: { platform: "telegram" },
    });
    expect(filesHolding(join(hermes.home.path, "plugin-data"), "marmalade")).toEqual([]);
    expect(readdirSync(join(hermes.home.path, recordings))).toHaveLength(1);
  });

  it("replays the recording to the rows that the live ledger wrote", async (context) => {
    needs(context, build, "on_interim_message");
    const scratch = folder();
    const file = join(hermes.home.path, recording);
    succeeded(await scratch.cli(["replay", file, "--plugin", project.path]), "replay");
    const rows = "plugin-data/interim-ledger/interim.jsonl";
    const [{ ts, ...live }] = hermes.home.rows(rows);
    expect(scratch.rows(rows)).toEqual([{ ...live, ts: expect.closeTo(ts, 0) }]);
  });

  it("stops recording without a restart", async () => {
    const before = hermes.home.read(recording);
    await cli("record", "--stop");
    await talk();
    await hermes.telegram.dm().ask("/interim-log", /Mid-turn messages/);
    await hermes.gateway.stop();
    expect(hermes.home.read(recording)).toBe(before);
    expect(hermes.home.config().plugins).toMatchObject({ enabled: ["interim-ledger"] });
  });
});

describe("refuses", () => {
  const refusal = async (...args: string[]): Promise<string> => {
    const home = folder();
    const { code, stderr } = await home.cli(args, { env, cwd: work.path });
    expect([readdirSync(home.path), readdirSync(work.path)]).toEqual([[], ["interim-ledger"]]);
    return `${code} ${stderr}`;
  };
  const published = async (name: string, code: string): Promise<string> => {
    const files = pluginFiles(name, { manifest: { name: `@you/${name}` } });
    const { path } = folder({ ...files, "index.js": code });
    await asUser(path, ["npm", "publish", `--registry=${registry.url}`, "--provenance=false"], env);
    return `@you/${name}`;
  };

  it("a bad name", async () => {
    expect(await refusal("new", "My Ledger")).toMatch(/^2 .*cannot name a plugin.*lower-case/);
  });

  it("an existing folder", async () => {
    expect(await refusal("new", "interim-ledger")).toMatch(/^1 .*already exists/);
    expect(project.read("src/index.ts")).toContain("Mid-turn messages");
  });

  it("a package that is no plugin", async () => {
    const name = await published("library", "export default 1;");
    expect(await refusal("add", name, "--yes")).toMatch(/^1 .*is not a plugin/s);
  });

  it("a plugin for a newer contract", async () => {
    const name = await published("future", "export default { contract: 2 };");
    expect(await refusal("add", name, "--yes")).toMatch(/^1 .*needs plugin contract 2.*update/s);
  });
});
