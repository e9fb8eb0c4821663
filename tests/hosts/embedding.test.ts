// The examples of docs/embedding.md, in empty projects that hold our packed tarballs.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ModelMock, TelegramMock, users } from "../mocks/index.ts";
import { Home } from "./support/home.ts";
import { node24 } from "./support/node24.ts";
import { repository, run, start, succeeded } from "./support/process.ts";
import { createProject } from "./support/project.ts";
import { skipIfQuick } from "./support/quick.ts";

const EXAMPLES = join(repository, "docs", "examples");
const OURS = ["host-ai-sdk", "host-telegram", "stream-speed", "reaction-ledger"];
const thisNode = async () => ({ path: process.execPath, PATH: process.env.PATH });

describe.each([
  { ai: "6.0.347", provider: "2.0.92", runtime: thisNode },
  { ai: "7.1.5", provider: "3", runtime: node24 },
])("an empty project on ai $ai", ({ ai, provider, runtime }) => {
  let project: string;
  let node: string;
  let model: ModelMock;
  let env: Record<string, string>;

  beforeAll(async () => {
    const { path, PATH } = await runtime();
    node = path;
    project = await createProject(
      OURS,
      [`ai@${ai}`, `@ai-sdk/openai-compatible@${provider}`],
      PATH,
    );
    cpSync(EXAMPLES, project, { recursive: true });
    model = await ModelMock.start();
    model.when("Hello", { text: "Hello from the mock model.", chunkDelayMs: 20 });
    env = { HOME: project, MODEL_URL: model.url, MODEL: model.name };
  });
  afterAll(async () => {
    await model?.close();
    if (project) rmSync(project, { recursive: true });
  });

  const rows = (home: string) =>
    new Home(join(project, home)).rows("plugin-data/stream-speed/streams.jsonl");

  it("records a stream and prints /speed in ten lines", async () => {
    const source = readFileSync(join(project, "ai-sdk.mjs"), "utf8");
    expect(source.trimEnd().split("\n").length).toBeLessThanOrEqual(10);
    const { stdout, stderr } = succeeded(
      await run(node, ["ai-sdk.mjs"], { cwd: project, env }),
      "it",
    );
    expect(stdout).toMatch(/^Hello from the mock model\.\n\n.*\nmock-model +1 /s);
    expect(stderr).toBe("");
    expect(rows(".hermes")).toMatchObject([{ model: "mock-model", provider: "local" }]);
  });

  it("has the row on disk at exit with no command and no close", async () => {
    const source = readFileSync(join(project, "ai-sdk.mjs"), "utf8");
    writeFileSync(join(project, "quiet.mjs"), source.replace(/^console\.log.*$/m, ""));
    const options = { cwd: project, env: { ...env, HERMES_HOME: "elsewhere" } };
    expect((await run(node, ["quiet.mjs"], options)).output).toBe("Hello from the mock model.");
    expect(rows("elsewhere")).toHaveLength(1);
  });

  it("passes the example host under node:test", async () => {
    const args = ["--test", "--test-reporter=tap", "own-host.test.mjs"];
    const { stdout } = succeeded(await run(node, args, { cwd: project, env }), "node --test");
    expect(stdout).toMatch(/ok \d+ - pre_tool_call can block a call/);
  });

  it("runs the example bot", async () => {
    const telegram = await TelegramMock.start();
    const secrets = { TELEGRAM_BOT_TOKEN: telegram.token, TELEGRAM_API_ROOT: telegram.url };
    const options = { cwd: project, env: { ...env, ...secrets, USER_ID: String(users.owner.id) } };
    const bot = start(node, ["telegram-bot.mjs"], options);
    try {
      await telegram.waitForCall("getUpdates");
      const chat = telegram.dm();
      await chat.ask("/ping", "pong");
      chat.react(await chat.ask("hello", "You said: hello"), "👍");
      await chat.ask("/reaction_log", "👍");
    } finally {
      bot.child.kill("SIGINT");
      await bot.ended.finally(() => telegram.close());
    }
    expect(await bot.ended).toMatchObject({ code: 0, output: "" });
  });

  // `npm test` runs these on ai 6.
  if (runtime !== node24) return;
  it("passes both hosts' own tests", async (context) => {
    skipIfQuick(context);
    const config = "tests/hosts/support/ai-version.config.ts";
    const args = ["node_modules/vitest/vitest.mjs", "run", "--config", config];
    const options = { cwd: repository, env: { ...env, AI_PROJECT: project, NO_COLOR: "1" } };
    expect(succeeded(await run(node, args, options), "vitest").stdout).toMatch(/Files +5 passed/);
  });
});

it.each(readdirSync(EXAMPLES).filter((name) => name.endsWith(".mjs")))(
  "the guide shows %s as it is",
  (name) => {
    const guide = readFileSync(join(repository, "docs", "embedding.md"), "utf8");
    const text = readFileSync(join(EXAMPLES, name), "utf8");
    expect(guide).toContain(name.endsWith(".test.mjs") ? `examples/${name}` : text);
  },
);
