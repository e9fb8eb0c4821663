import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  buildsForSlowSuite,
  callTool,
  isRunning,
  needs,
  pluginsToCheck,
  useHermes,
  waitFor,
} from "./support/index.ts";
import {
  filesHolding,
  LEDGERS,
  type Ledger,
  ledgerFile,
  ledgerNames,
  waitForRow,
} from "./support/ledgers.ts";

/** In every prompt, reply, argument and error message below. No file of ours may hold it. */
const MARKER = "Zebrafinch";

const OPTIONAL_HOOKS: [Ledger, string][] = [
  ["aux-ledger", "post_auxiliary_call"],
  ["command-ledger", "pre_command"],
  ["stream-speed", "on_stream_end"],
  ["voice-ledger", "pre_transcription"],
];

const builds = buildsForSlowSuite();

describe.each(builds)("seven ledgers in the gateway of Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ledgerNames,
    // Hermes' own commands fill Telegram's menu up to its default limit of 60.
    config: { platforms: { telegram: { extra: { command_menu: { max_commands: 100 } } } } },
    prepare: ({ model }) => {
      model.on("turn", () => ({ text: `A reply about the ${MARKER}.`, chunkDelayMs: 20 }));
      model.on("title", () => ({ json: { title: MARKER }, usage: { promptTokens: 1321 } }));
    },
  });
  let lastChatId = -5000;
  const freshChat = () => hermes.telegram.group({ id: --lastChatId });
  const row = (ledger: Ledger, fields: Record<string, unknown>) =>
    waitForRow(hermes.home, ledger, fields);
  const report = async (ledger: Ledger, words = "") =>
    (await hermes.telegram.dm().ask(`${LEDGERS[ledger].command} ${words} wide`)).text;

  it("tells an empty ledger from one that this Hermes never feeds", async () => {
    expect(await report("error-ledger")).toMatch(/^Provider errors.*none recorded\.$/);
    expect(await report("stop-ledger")).toMatch(/^Stopped turns.*none recorded\.$/);
    for (const [ledger, hook] of OPTIONAL_HOOKS) {
      const text = await report(ledger);
      if (build.has(hook)) expect(text).not.toContain("Not recording");
      else expect(text).toMatch(new RegExp(`Not recording: .* never fires .*${hook}`));
    }
  });

  it("stop-ledger records /stop and /new during a turn, and neither when idle", async () => {
    const idle = freshChat();
    await idle.ask(`Hello, ${MARKER}`);
    await idle.ask("/stop");
    await idle.ask("/new");

    hermes.model.when("Take your time", { text: MARKER, hang: true });
    for (const cause of ["stop", "new"]) {
      const chat = freshChat();
      chat.send(`Take your time, ${MARKER}, until ${cause}`);
      await hermes.model.waitForRequest(`until ${cause}`);
      await chat.ask(`/${cause}`);
      await row("stop-ledger", { cause, platform: "telegram", detail: `${cause}_command` });
    }
    expect(await report("stop-ledger")).toMatch(/^telegram +2 +1 +1 +2 +\d+[sm] ago$/m);
  });

  it("approval-ledger records the answers given by button", async () => {
    hermes.model.when("Tidy", callTool("terminal", { command: `rm -rf ./${MARKER}` }), "Tidied.");
    for (const choice of ["once", "deny"]) {
      const chat = freshChat();
      const prompt = await chat.ask(`Tidy the ${MARKER}`, ({ buttons }) => buttons.length > 0);
      chat.press(prompt, `ea:${choice}`);
      await chat.waitForMessage("Tidied.");
      const decision = await row("approval-ledger", { choice, surface: "gateway" });
      expect(decision.wait_s).toBeGreaterThan(0);
    }
    expect(await report("approval-ledger")).toMatch(/^recursive delete +2 +1 +1 +0 +\d/m);
  });

  it("error-ledger records a retried attempt and a refused one", async () => {
    let attempts = 0;
    const error = (status: number) => ({ error: { status, message: `No ${MARKER} today` } });
    hermes.model.when("Flaky", () => (attempts++ === 0 ? error(429) : "Recovered."));
    hermes.model.when("Broken", error(400));
    await freshChat().ask(`Flaky ${MARKER}`, "Recovered.");
    await freshChat().ask(`Broken ${MARKER}`);
    await row("error-ledger", { status: 429, reason: "rate_limit", retryable: true });
    await row("error-ledger", { status: 400, retryable: false });
    expect(await report("error-ledger")).toMatch(/^mock-model +2 +1 /m);
  });

  it("aux-ledger records a title call with the tokens served", async (context) => {
    needs(context, build, "post_auxiliary_call");
    await freshChat().ask(`Name this ${MARKER}`);
    await row("aux-ledger", { aux_task: "title_generation", input_tokens: 1321 });
    expect(await report("aux-ledger", "recent 100")).toMatch(/title_generation +mock-model +1,321/);
  });

  it("command-ledger records a command and the alias typed", async (context) => {
    needs(context, build, "pre_command");
    await freshChat().ask(`/reset ${MARKER}`);
    await row("command-ledger", { command: "new", alias: "reset", platform: "telegram" });
    expect(await report("command-ledger", "recent")).toMatch(/\/new +\/reset +telegram/);
  });

  it("stream-speed records the wait for the first text", async (context) => {
    needs(context, build, "on_stream_end");
    const text = `One slow ${MARKER} of a stream`;
    hermes.model.when("Slowly", { text, delayMs: 500, chunkDelayMs: 100 });
    await freshChat().ask(`Slowly, ${MARKER}`, text);
    const stream = await row("stream-speed", { chars: text.length, finished: true });
    expect(stream.ttft_s).toBeGreaterThan(0);
    expect(stream.duration_s).toBeGreaterThan(Number(stream.ttft_s));
    expect(await report("stream-speed")).toMatch(/^mock-model +\d+ +\d+ +\d+\.\d\ds/m);
  });

  it("stream-speed does not call the streams of /stop and /new failed", async (context) => {
    needs(context, build, "on_stream_end");
    await row("stream-speed", { stopped: true, failed: false });
    expect(await report("stream-speed")).toContain("Users stopped 2 streams");
  });

  it("voice-ledger records a voice note's size", async (context) => {
    needs(context, build, "pre_transcription");
    const chat = hermes.telegram.dm();
    chat.sendVoice(`Say ${MARKER}`.padEnd(2044));
    await chat.waitForMessage("A reply about");
    await row("voice-ledger", { source: "gateway", provider: "openai", bytes: 2048 });
    expect(await report("voice-ledger")).toMatch(/^openai +1 +2\.0 KB/m);
  });

  it("gives each chat its own session, in a table that fits a phone", async () => {
    hermes.model.when("Fail here", { error: { status: 400 } });
    const [failing, other] = [freshChat(), freshChat()];
    const before = hermes.home.rows(ledgerFile("error-ledger")).length;
    const notice = await failing.ask("Fail here");
    // Until the reply that follows it, the turn still runs and would take the command as text.
    await failing.waitForMessage(undefined, { after: notice });
    await waitFor(() => hermes.home.rows(ledgerFile("error-ledger")).length > before, "its row");
    const { text } = await failing.ask("/errors session", /Provider errors/);
    expect(text).toMatch(/this session:\n+model +errors .*\nmock-model +1 /);
    expect(/^mock-model.*/m.exec(text)?.[0].length).toBeLessThanOrEqual(40);
    await other.ask("/errors session", /this session: none recorded/);
    await failing.ask("/new");
    await failing.ask("/errors session", /this session: none recorded/);
  });

  it("answers to the spelling in Telegram's menu", async () => {
    expect(hermes.telegram.commands.map(({ command }) => command)).toContain("stop_log");
    expect((await hermes.telegram.dm().ask("/stop_log")).text).toContain("Stopped turns");
  });

  it("splits a report past 4,096 characters and keeps every row in a code block", async () => {
    const ts = Date.now() / 1000;
    const rows = Array.from({ length: 100 }, (_, index) =>
      JSON.stringify({ ts, provider: `speech-${index}-`.padEnd(60, "x"), bytes: index }),
    );
    hermes.home.write(ledgerFile("voice-ledger"), `${rows.join("\n")}\n`);
    const chat = hermes.telegram.dm();
    await chat.ask("/voice-log recent 100 wide", "speech-0-");
    const code = chat.replies.flatMap(({ text, entities }) =>
      entities
        .filter(({ type }) => type === "pre")
        .map(({ offset, length }) => text.slice(offset, offset + length)),
    );
    expect(chat.replies.length).toBeGreaterThan(1);
    const lines = code.flatMap((block) => block.split("\n"));
    expect(lines.filter((line) => /speech-\d+-x+ .* \d+ B$/.test(line))).toHaveLength(100);
  });

  it("serves all seven from one Node process", () => {
    expect(hermes.gateway.nodeProcesses()).toHaveLength(1);
  });

  it.each([
    ["chat -Q -q", 422],
    ["-z", 405],
  ])("keeps the last row of a short run, hermes %s", async (flags, status) => {
    hermes.model.when("Last words", { error: { status, message: MARKER } });
    await hermes.run([...flags.split(" "), `Last words, ${MARKER}`]);
    expect(await row("error-ledger", { status })).toMatchObject({ platform: "cli" });
  });

  it.for(["doctor", "validate"])("passes hermes plugins %s", async (check, context) => {
    needs(context, build, `plugins ${check}`);
    for (const ledger of pluginsToCheck(ledgerNames)) {
      const flags = check === "doctor" ? ["--ci"] : [];
      const folder = join(hermes.home.path, "plugins", ledger);
      const { code, output } = await hermes.run(["plugins", check, folder, ...flags]);
      expect(code, output).toBe(0);
    }
  });

  it("leaves no Node behind when the gateway is killed", async () => {
    const [node] = hermes.gateway.nodeProcesses();
    expect(node).toBeDefined();
    await hermes.gateway.kill();
    await waitFor(() => !isRunning(Number(node?.pid)), "Node to exit");
  });

  it("has written the marker word to no file of ours", () => {
    const ours = ["plugin-data", "plugins", "node-plugins"];
    const holding = (folder: string) => filesHolding(join(hermes.home.path, folder), MARKER);
    expect(ours.flatMap(holding)).toEqual([]);
    // The search does find it where Hermes keeps the conversation.
    expect(holding(".")).not.toEqual([]);
    expect(hermes.scratch.refused()).toEqual([]);
  });
});
