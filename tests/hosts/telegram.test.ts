// `hermes-plugins telegram` as a process, with unchanged plugins, against the loopback mocks.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { callTool, ModelMock, readTexts, TelegramMock, users, waitFor } from "../mocks/index.ts";
import { Home } from "./support/home.ts";
import { pluginNames } from "./support/plugins.ts";
import { repository, start } from "./support/process.ts";

const CLI = join(repository, "packages", "cli", "dist", "bin.js");
const NOTE =
  "# Milk\n## Summary\n- Topic: Milk\n- Key points: Buy milk\n- Next step: Buy milk\n## Actions\n- Buy milk";

let telegram: TelegramMock;
let model: ModelMock;
let home: Home;
let running: ReturnType<typeof start>[];

function launch(args: string[], env: NodeJS.ProcessEnv = {}) {
  const where = ["--home", home.path, "--api-root", telegram.url];
  const bot = start(process.execPath, [CLI, "telegram", ...where, ...args], {
    cwd: home.path,
    env: { HOME: home.path, TELEGRAM_BOT_TOKEN: telegram.token, ...env },
  });
  running.push(bot);
  return bot;
}

const flags = () => [
  "--allow",
  "1001",
  "--allow",
  "1002",
  "--model",
  model.name,
  "--model-url",
  model.url,
];

async function serve(...plugins: string[]) {
  const from = telegram.calls.length;
  const bot = launch([...flags(), ...plugins.flatMap((name) => ["--plugin", name])]);
  let ended;
  void bot.ended.then((result) => (ended = result));
  const polls = () => telegram.calls.slice(from).some(({ method }) => method === "getUpdates");
  await waitFor(() => ended || polls(), "the first poll");
  if (ended) throw new Error(ended.output);
  return bot;
}

beforeEach(async () => {
  [telegram, model] = await Promise.all([TelegramMock.start(), ModelMock.start()]);
  home = new Home(mkdtempSync(join(tmpdir(), "telegram-")));
  running = [];
});

afterEach(async () => {
  for (const { child } of running) child.kill("SIGTERM");
  const results = await Promise.all(running.map(({ ended }) => ended));
  await Promise.all([telegram.close(), model.close()]);
  rmSync(home.path, { recursive: true });
  for (const { output } of results) {
    expect(output).not.toContain(telegram.token);
    expect(output).not.toMatch(/ failed: /);
  }
});

it("takes the first --allow for the owner", async () => {
  await serve("stop-ledger");
  expect((await telegram.dm(users.friend).ask("/stop_log clear")).text).toContain("Only an owner");
  expect((await telegram.dm().ask("/stop_log clear")).text).not.toContain("Only an owner");
});

describe("the thumbs-fix demo", () => {
  const skill = () => home.read("skills/weekly-report/SKILL.md");

  beforeEach(async () => {
    // The date format comes from the skill that the model was sent, so a right date proves a re-read.
    model.when(/^weekly report/, callTool("skill_view", { name: "weekly-report" }), (request) =>
      request.toolResults[0].text.includes("DD/MM/YYYY")
        ? "Report: 31/01/2026"
        : "Report: 01/31/2026",
    );
    model.when(/^lunch/, "Try the noodle bar.");
    const edits = [{ old_string: "MM/DD/YYYY", new_string: "DD/MM/YYYY" }];
    model.on("structured", () => ({ json: { edits } }));
    await serve("thumbs-fix", "reaction-feedback", "reaction-ledger");
  });

  it("passes in a private chat", async () => {
    const chat = telegram.dm();
    await chat.ask("/feedback demo", /Created the sample skill/);
    const original = skill();
    chat.react(await chat.ask("weekly report", "01/31/2026"), "👎");
    expect((await chat.waitForMessage(/What went wrong/)).text).toContain("weekly-report");
    const diff = await chat.ask("Dates go day first", /Nothing has changed yet/);
    expect(skill()).toBe(original);
    chat.react(diff, "👍");
    await chat.waitForMessage(/Applied repair 1/);
    await chat.ask("weekly report", "31/01/2026");
    await chat.ask("/feedback undo", /Undid/);
    expect(skill()).toBe(original);
  });

  it.each([
    ["a group", undefined],
    ["a topic", 77],
  ])("passes in %s with two people talking", async (_, threadId) => {
    const owner = telegram.group({ threadId });
    const friend = telegram.group({ threadId, user: users.friend });
    await owner.ask("/feedback@mock_bot demo", /Created the sample skill/);
    const original = skill();

    // The friend's exchange falls between the request and its reply, where a guess by id would fail.
    let release;
    const held = new Promise((done) => (release = done));
    model.on("turn", async ({ userText }) => void (/^weekly/.test(userText) && (await held)));
    owner.send("weekly report");
    await friend.ask("lunch ideas?", "noodle bar");
    release();
    owner.react(await owner.waitForMessage("01/31/2026"), "👎");
    expect((await owner.waitForMessage(/What went wrong/)).text).toContain("weekly-report");

    await friend.ask("lunch again, and not an answer", "noodle bar");
    const diff = await owner.ask("Dates go day first", /Nothing has changed yet/);
    const drafting = JSON.stringify(
      model.requests.find(({ kind }) => kind === "structured").messages,
    );
    expect(drafting).toContain("Dates go day first");
    expect(drafting).not.toContain("lunch");

    friend.react(diff, "👍");
    telegram.group({ threadId, user: users.stranger }).react(diff, "👍");
    await owner.ask("weekly report", "01/31/2026");
    expect(skill()).toBe(original);
    owner.react(diff, "👍");
    await owner.waitForMessage(/Applied repair 1/);
    await owner.ask("weekly report", "31/01/2026");
    await owner.ask("/feedback undo", /Undid/);
    expect(skill()).toBe(original);
  });
});

describe("voice-memo", () => {
  const notes = () =>
    readTexts(home.path, (file) => file.includes("voice-memo") && file.endsWith(".md"));

  it("saves a spoken memo, with the glossary from config.yaml in the speech prompt", async () => {
    home.configure({
      plugins: { entries: { "voice-memo": { settings: { glossary: ["Oatly"] } } } },
    });
    model.on("turn", () => NOTE);
    await serve("voice-memo");
    const chat = telegram.dm();
    chat.sendVoice("Memo, buy milk tomorrow");
    expect((await chat.waitForMessage(/\.md/)).text).toContain("buy milk tomorrow");
    expect(notes()).toEqual([expect.stringMatching(/Topic.*Milk.*Memo, buy milk tomorrow/s)]);
    expect(model.transcriptions).toMatchObject([{ prompt: expect.stringContaining("Oatly") }]);
    await waitFor(
      () => readdirSync(join(home.path, "telegram/4242/audio")).length === 0,
      "no audio",
    );
  });

  it("saves every memo of a burst, spoken or typed", async () => {
    model.on("turn", () => ({ text: NOTE, delayMs: 100 }));
    await serve("voice-memo");
    const chat = telegram.dm();
    const items = ["apples", "bread", "cheese", "dates", "eggs", "figs"];
    for (const [index, item] of items.entries()) {
      if (index % 2 === 0) chat.sendVoice(`Memo, buy ${item}`);
      else chat.send(`memo: buy ${item}`);
    }
    for (const item of items)
      await waitFor(() => chat.botMessages.some(({ text }) => text.includes(item)), item);
    expect(
      notes()
        .map((note) => items.find((item) => note.includes(item)))
        .sort(),
    ).toEqual(items);
  });
});

it("shows a decision brief, and the button's answer reaches the model", async () => {
  const question = "Keep Supabase Auth, or build our own?";
  model.when(
    "Add sign-in",
    callTool("skill_view", { name: "decision-brief:decision-brief" }),
    callTool("clarify", { questions: [{ question, choices: ["Keep Supabase", "Build our own"] }] }),
    ({ toolResults }) => `Settled: ${JSON.parse(toolResults[1].text).responses[0].user_response}`,
  );
  await serve("decision-brief");
  const chat = telegram.dm();
  const card = await chat.ask("Add sign-in to the shop, please", question);
  expect(card.text).toContain(`Decision: ${question}\nWhat I found: You asked “Add sign-in`);
  chat.press(card, "Keep Supabase (Recommended)");
  await chat.waitForMessage("Settled: Keep Supabase");
  const { system, toolResults } = model.requests.at(-1);
  expect(system).toContain('load the skill "decision-brief:decision-brief"');
  expect(toolResults[0].text).toContain("Whether to ask");
});

it("feeds the ledgers, whose rows are on disk after SIGTERM", async () => {
  model.when(/slow$/, { text: "Thinking", hang: true });
  const bot = await serve("stop-ledger", "stream-speed", "command-ledger");
  const chat = telegram.dm();
  await chat.ask("quick", "Mock reply.");
  chat.send("slow");
  await model.waitForRequest("slow");
  await chat.ask("/stop", "Stopped.");
  expect((await chat.ask("/speed")).text).toContain("mock-model");
  expect((await chat.ask("/stop_log")).text).toContain("telegram");
  expect(telegram.commands.map(({ command }) => command)).toContain("stop_log");
  bot.child.kill("SIGTERM");
  expect((await bot.ended).code).toBe(0);
  expect(home.rows("plugin-data/stop-ledger/stops.jsonl")).toHaveLength(1);
});

it("answers with all of our plugins loaded, and lists their commands", async () => {
  await serve(...pluginNames);
  await telegram.dm().ask("hello", "Mock reply.");
  expect((await telegram.dm().ask("/help")).text).toMatch(/\/feedback.*\/memo/s);
});

it("after a kill, repeats nothing and says what went unanswered", async () => {
  model.when(/slow$/, { hang: true });
  const bot = await serve();
  const chat = telegram.dm();
  // Failing the polls keeps the update unconfirmed, so that Telegram delivers it again.
  telegram.fail("getUpdates", 502, { times: 1000, when: ({ offset }) => Number(offset) > 1 });
  const asked = chat.send("slow");
  await model.waitForRequest("slow");
  bot.child.kill("SIGKILL");
  await bot.ended;
  telegram.clearFaults();
  await serve();
  expect((await chat.waitForMessage(/send it again/)).replyTo).toBe(asked);
  await chat.ask("quick", "Mock reply.");
  expect(model.requests.map(({ userText }) => userText)).toEqual(["slow", "quick"]);
});

it.each([
  ["no allow-list", () => launch(flags().slice(4)), 2, /allow-list; pass --allow/],
  ["a name in the allow-list", () => launch([...flags(), "--allow", "@me"]), 2, /numeric id/],
  ["no token", () => launch(flags(), { TELEGRAM_BOT_TOKEN: "" }), 2, /TELEGRAM_BOT_TOKEN/],
  ["no model URL", () => launch(flags().slice(0, 6)), 2, /--model-url/],
  ["a wrong token", () => launch(flags(), { TELEGRAM_BOT_TOKEN: "1:wrong" }), 1, /401.*BotFather/],
])("refuses to run with %s", async (_, begin, code, advice) => {
  expect(await begin().ended).toMatchObject({
    code,
    stdout: "",
    stderr: expect.stringMatching(advice),
  });
});

it("stops with an explanation when a second program polls", async () => {
  const bot = await serve();
  telegram.fail("getUpdates", 409);
  expect(await bot.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/another program/),
  });
});
