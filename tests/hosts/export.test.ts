import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { useFolders } from "../cli/support.ts";
import { asUser, commitAll } from "../packaging/support.ts";
import {
  buildsForSlowSuite,
  needs,
  SAMPLE_LEDGERS,
  skipIfQuick,
  useHermes,
} from "./support/index.ts";
import { pluginNames } from "./support/plugins.ts";
import { run, succeeded } from "./support/process.ts";

const folder = useFolders();
const exported = folder();
const repositoryOf = (name: string): string => join(exported.path, name);
const SAFE = { name: "security scan", ok: true, detail: "safe" };
const READ_ENTRY = `import json, sys
from hermes_cli.plugin_catalog import entry_from_mapping
print(entry_from_mapping(json.load(sys.stdin), "draft").capabilities.provides_hooks)`;

beforeAll(async () => {
  for (const name of pluginNames) {
    succeeded(await exported.cli(["export", name, repositoryOf(name)]), "export");
    await commitAll(repositoryOf(name));
  }
});

describe.each(buildsForSlowSuite())("Hermes $version", (build) => {
  const hermes = useHermes(build, { start: false });
  const validate = async (path: string) =>
    JSON.parse((await hermes.run(["plugins", "validate", path, "--json"])).stdout);

  it.for(pluginNames)("finds %s valid, and safe without --force", async (name, context) => {
    needs(context, build, "plugins validate");
    if (!SAMPLE_LEDGERS.includes(name)) skipIfQuick(context);
    const report = await validate(repositoryOf(name));
    expect(report).toMatchObject({ ok: true, checks: expect.arrayContaining([SAFE]) });
  });

  it("finds an export with a hidden character unsafe", async (context) => {
    needs(context, build, "plugins validate");
    const flawed = folder();
    cpSync(repositoryOf("stop-ledger"), flawed.path, { recursive: true });
    flawed.write("README.md", "A hidden\u200bcharacter.");
    expect((await validate(flawed.path)).checks).not.toContainEqual(SAFE);
  });

  it("accepts the catalog entry once its blanks are filled", async (context) => {
    needs(context, build, "plugins validate");
    const draft = parse(exported.read("stop-ledger/catalog-entry.yaml"));
    const blanks = { repo: "https://example.invalid/x", sha: "a".repeat(40), maintainer: "me" };
    const { stdout, stderr } = await run(build.python, ["-c", READ_ENTRY], {
      env: hermes.env,
      input: JSON.stringify({ ...draft, ...blanks }),
    });
    expect(stdout, stderr).toContain("agent_loop_stopped");
  });

  it("installs and enables every export from its repository", async (context) => {
    if (build.managesPackages) {
      const reason = `Hermes ${build.version} downloads a Python in "plugins install"`;
      console.warn(`SKIPPED "${context.task.name}": ${reason}`);
      context.skip(reason);
    }
    for (const name of pluginNames) {
      const url = pathToFileURL(repositoryOf(name)).href;
      succeeded(await hermes.run(["plugins", "install", url, "--enable"]), name);
    }
    expect(hermes.home.config().plugins).toMatchObject({ enabled: pluginNames });
  });

  it("runs exported and added plugins in one Node process", async () => {
    for (const name of build.managesPackages ? pluginNames : []) {
      await asUser(hermes.home.path, ["git", "clone", "-q", repositoryOf(name), `plugins/${name}`]);
      hermes.home.enable(name);
    }
    succeeded(await hermes.home.cli(["add", "--yes", "--replace", "error-ledger"]), "add");
    await hermes.gateway.start();
    const chat = hermes.telegram.dm();
    hermes.model.when("hello", "Hello to you.");
    await chat.ask("hello", /Hello to you/);
    await chat.ask("/errors", /errors/i);
    await chat.ask("/stop-log", /Stopped turns/);
    expect(hermes.home.rows("plugin-data/usage-ledger/usage.jsonl")).not.toEqual([]);
    expect(hermes.gateway.nodeProcesses()).toHaveLength(1);
    const report = (await hermes.home.cli(["doctor"])).stdout;
    expect(report.match(/ok +loads/g), report).toHaveLength(pluginNames.length);
  });
});
