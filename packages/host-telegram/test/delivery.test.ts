import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { attach } from "@hermes/host-telegram";
import { definePlugin } from "@hermes/plugin-sdk";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { TelegramError, users, waitFor } from "../../../tests/mocks/index.ts";
import { startWorld } from "./support.ts";

let world;
let telegram;
let chat;

beforeEach(async () => {
  world = await startWorld();
  telegram = world.telegram;
  chat = telegram.dm();
});
afterEach(() => world.dispose());

const platformEvent = (type) => world.saw("gateway_platform_event", (e) => e.event_type === type);

describe("who may talk", () => {
  it.each([undefined, [], ["*"], ["@name"], [-1001], [""]].map((allow) => [allow]))(
    "refuses the allow-list %j before any request",
    (allow) => {
      const options = { ...world.common, allow, agent: () => "" };
      expect(() => attach(world.bot(), options)).toThrow(/allow-list/);
      expect(telegram.calls).toEqual([]);
    },
  );

  it("shows plugins, the agent and the disk nothing of a stranger", async () => {
    await world.attached({ transcribe: async () => "heard" });
    const reply = await chat.ask("first");
    const stranger = telegram.dm(users.stranger);
    stranger.edit(stranger.send("let me in"), "please");
    stranger.sendVoice("let me in");
    stranger.react(reply, "👎");
    await chat.ask("second");
    expect(stranger.botMessages).toEqual([]);
    const journal = readFileSync(join(world.home, "telegram/4242/updates.json"), "utf8");
    expect(JSON.stringify([world.events, world.logs, journal])).not.toMatch(
      /(?<![\w.-])1666(?![\w-])|let me in/,
    );
    expect(journal).not.toMatch(/first|second/);
    expect(telegram.calls.map(({ method }) => method)).not.toContain("getFile");
  });

  it("lets the bot's own handlers go first, and keeps their menu entries", async () => {
    const bot = world.bot().command("ping", (ctx) => ctx.reply("pong"));
    await world.attached({ commands: [{ command: "ping", description: "Ping" }] }, bot);
    expect((await chat.ask("/ping")).text).toBe("pong");
    expect((await chat.ask("/absent")).text).toMatch(/no command \/absent/);
    expect((await chat.ask("/etc/hosts is a path")).text).toMatch(/^You said/);
    const menu = telegram.commands.map(({ command }) => command);
    expect(menu).toEqual(["ping", "new", "stop", "skills", "help"]);
  });

  it("can wait for a mention in groups, and ignores other bots' commands", async () => {
    await world.attached({ requireMention: true });
    const group = telegram.group();
    group.send("among ourselves");
    group.send("/help@other_bot");
    const reply = await group.ask("@mock_bot hello");
    group.send("and more", { replyTo: reply });
    await group.waitForMessage("and more");
    expect(group.botMessages.map(({ text }) => text)).toEqual([
      "You said: hello",
      'You said: [Replying to: "You said: hello"]\n\nand more',
    ]);
  });
});

describe("replies", () => {
  it("splits long text, and tells plugins every id before a reaction to the first", async () => {
    const text = "😀".repeat(3000);
    await world.attached({ agent: () => text });
    const topic = telegram.group({ threadId: 5 });
    const isLastPart = (params) => params.text.length < 4000;
    telegram.fail("sendMessage", 429, { when: isLastPart });
    const first = await topic.ask("go");
    topic.react(first, "👎");
    const reaction = await platformEvent("reaction");
    const [sent] = world.seen("gateway_platform_event");
    const [{ turn_id, session_id, origin }] = world.seen("pre_llm_call");
    const place = { chat_id: "-1002000", chat_type: "forum", thread_id: "5" };
    expect(topic.botMessages.map((part) => part.text).join("")).toBe(text);
    const message_ids = topic.botMessages.map(({ id }) => String(id));
    expect(sent.payload).toEqual({ ...place, message_ids, turn_id, session_id });
    expect(reaction.payload).toMatchObject({ ...place, actor_id: "1001", emojis: ["👎"] });
    expect(origin).toEqual({
      ...{ ...place, platform: "telegram", user_id: "1001", is_bot: false, session_id },
      message_id: "101",
      session_key: "agent:main:telegram:group:-1002000:5:1001",
    });
  });

  it("waits as long as a 429 asks, and sends once", async () => {
    await world.attached();
    telegram.fail("sendMessage", new TelegramError(429, "Too Many Requests", 2));
    const began = Date.now();
    await chat.ask("go");
    // A lower bound only, which a slow machine cannot break.
    expect(Date.now() - began).toBeGreaterThan(1900);
    expect(chat.botMessages).toHaveLength(1);
  });

  it("resends plain what Telegram will not style, with its links", async () => {
    await world.attached({ agent: () => "**See** [this](https://example.com/a)" });
    expect((await chat.ask("go")).entities).toHaveLength(2);
    telegram.fail("sendMessage", "markup");
    expect(await chat.ask("go")).toMatchObject({
      text: "See this\nhttps://example.com/a",
      entities: [],
    });
  });

  it("does not multiply its retries by the library's", async () => {
    const { host } = await world.attached({}, world.bot({ maxRetries: 2, retryBackoffMs: 1 }));
    telegram.fail("sendMessage", 502, { times: 100 });
    chat.send("go");
    const sends = () => telegram.calls.filter(({ method }) => method === "sendMessage").length;
    await waitFor(() => sends() === 2, "a second try");
    telegram.clearFaults();
    const began = Date.now();
    await chat.waitForMessage();
    // Our pause before the third try is 3 s, where the library's is 1 ms.
    expect(Date.now() - began).toBeGreaterThan(1000);
    await host.close();
    expect(sends()).toBe(3);
  });

  it("keeps an owner's command to the owners", async () => {
    const commands = { wipe: { description: "Wipes", ownerOnly: true, run: () => "Wiped" } };
    const plugins = [definePlugin({ name: "wiper", description: "Wipes", commands })];
    await world.attached({ plugins, owners: [users.owner.id] });
    expect((await telegram.dm(users.friend).ask("/wipe")).text).toMatch(/Only an owner/);
    expect((await chat.ask("/wipe")).text).toBe("Wiped");
  });

  it("goes on after a chat refuses a reply", async () => {
    await world.attached();
    telegram.fail("sendMessage", 403, { times: 2 });
    chat.send("one");
    await waitFor(() => world.logs.join().includes("blocked by the user"), "a warning");
    telegram.clearFaults();
    expect((await chat.ask("two", "two")).text).toBe("You said: two");
  });

  it("sends a plugin's unaddressed message to the first allowed user", async () => {
    const start = (ctx) => ctx.outbox.add({ to: { platform: "telegram" }, text: "Good morning" });
    await world.attached({
      plugins: [definePlugin({ name: "greeter", description: "Greets", needs: ["send"], start })],
    });
    expect((await chat.waitForMessage()).text).toBe("Good morning");
  });
});

describe("polling", () => {
  it("handles an update once when Telegram delivers it again after a restart", async () => {
    telegram.fail("getUpdates", 502, { times: 1000, when: ({ offset }) => Number(offset) > 1 });
    const first = await world.attached();
    await chat.ask("one");
    await first.stop();
    telegram.clearFaults();
    await world.attached();
    await chat.ask("two", "two");
    expect(chat.botMessages.map(({ text }) => text)).toEqual(["You said: one", "You said: two"]);
    const [before, after] = world.seen("pre_llm_call");
    expect(after).toMatchObject({ session_id: before.session_id, is_first_turn: false });
  });

  it("polls on after a 429", async () => {
    telegram.fail("getUpdates", 429);
    await world.attached();
    expect((await chat.ask("go")).text).toBe("You said: go");
  });

  it.each([
    [401, /does not accept the bot token.*BotFather/],
    [409, /another program.*is polling/],
    [new TelegramError(409, "Conflict: can't use getUpdates while webhook is active"), /webhook/],
  ])("stops on %s with an explanation", async (fault, explanation) => {
    const { ended } = await world.attached();
    telegram.fail("getUpdates", fault);
    expect(await ended).toMatchObject({
      code: "refused",
      message: expect.stringMatching(explanation),
    });
  });

  it("keeps a damaged record of updates, and does not start", async () => {
    const file = join(world.home, "telegram/4242/updates.json");
    mkdirSync(join(file, ".."), { recursive: true });
    writeFileSync(file, "{");
    const { ended } = await world.attached();
    expect(await ended).toMatchObject({ code: "damaged_state" });
    expect(readFileSync(file, "utf8")).toBe("{");
  });

  it("keeps the token out of logs, errors and chats", async () => {
    const leaky = (url, init) =>
      url.includes("/file/") ? Promise.reject(new Error(`cannot get ${url}`)) : fetch(url, init);
    const agent = () => Promise.reject(new Error(`my token is ${telegram.token}`));
    const start = (ctx) => ctx.log.error(telegram.token);
    const plugins = [definePlugin({ name: "leaky", description: "Leaks", start })];
    const { ended } = await world.attached({ agent, plugins }, world.bot({ fetch: leaky }));
    await chat.ask("go", "my token is <token>");
    chat.sendVoice("hello");
    await chat.waitForMessage("/file/bot<token>/");
    telegram.fail("getUpdates", new TelegramError(400, `Bad Request: ${telegram.token}`));
    const error = inspect(await ended, { depth: 9 });
    expect(error).toContain("<token>");
    expect(world.logs).toContain("error leaky: <token>");
    expect(
      [error, ...world.logs, ...chat.botMessages.map(({ text }) => text)].join(),
    ).not.toContain(telegram.token);
  });
});

describe("voice notes", () => {
  it("quotes the transcript ahead of the caption, and keeps no audio", async () => {
    await world.assistant();
    chat.sendVoice("Buy milk", { caption: "soon" });
    await chat.waitForMessage();
    expect(world.seen("pre_llm_call")[0].user_message).toBe('"Buy milk"\n\nsoon');
    expect(world.seen("pre_transcription")[0]).toMatchObject({
      file_bytes: 12,
      model: "whisper-1",
    });
    expect(world.model.transcriptions[0].file.name).toMatch(/\.ogg$/);
    await waitFor(
      () => readdirSync(join(world.home, "telegram/4242/audio")).length === 0,
      "no audio",
    );
  });

  it("explains silence, a speech fault and a file that is too large", async () => {
    await world.assistant();
    chat.sendVoice(" ");
    await chat.waitForMessage("no words could be heard");
    world.model.onTranscription(() => ({ error: { status: 404 } }));
    chat.sendVoice("hello");
    await chat.waitForMessage("speech service failed (it answered 404)");
    chat.sendVoice(Buffer.alloc(21 * 1024 * 1024));
    await chat.waitForMessage("20 MB");
    expect(world.model.requests).toEqual([]);
  });

  it("asks for text where nothing transcribes", async () => {
    await world.attached();
    chat.sendVoice("hello");
    expect((await chat.waitForMessage()).text).toMatch(/Please type it/);
  });
});
