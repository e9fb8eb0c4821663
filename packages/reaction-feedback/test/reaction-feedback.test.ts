import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import { readTexts } from "../../../tests/mocks/files.ts";
import plugin from "../src/index.ts";
import { withReaction } from "../src/pending.ts";

const DM = { platform: "telegram", chat_id: "1", chat_type: "dm", user_id: "1" };
const GROUP = { ...DM, chat_id: "-5", chat_type: "group" };

function setUp(features = []) {
  const host = createFakeHost({ plugins: [plugin], features });
  onTestFinished(() => host.close());
  const event = (event_type: string, payload: object) =>
    host.emit("gateway_platform_event", {
      platform: "telegram",
      event_type,
      payload: { chat_id: "1", ...payload },
    });
  async function ask(text: string, { origin = DM, session_id = "s", acknowledged = true } = {}) {
    const message_id = host.nextMessageId();
    await host.emit("pre_gateway_dispatch", { event: { text, message_id, source: origin } });
    const ids = { session_id, turn_id: `t${message_id}` };
    const call = { origin, acknowledged: Promise.resolve(acknowledged) };
    const note = (await host.decide("pre_llm_call", ids, call))?.context;
    return { note, request: message_id, reply: host.nextMessageId(), ...ids };
  }
  const react = (message_id: string, emojis: string[], more = {}) =>
    event("reaction", { message_id, emojis, ...more });
  return { host, ask, react, event };
}

it("tells the next turn once, newest message first", async () => {
  const { host, ask, react } = setUp();
  const first = await ask(`Say "hi"\n\u202ethen ${"go on ".repeat(20)}`);
  const second = await ask("");
  await react(second.reply, ["👍", "❤", "🔥", "🎉", "😁"], { custom_emoji_ids: ["1", "2"] });
  await react(first.reply, ["👍"]);
  await react(first.reply, ["👎"]);
  expect((await ask("next")).note).toMatchInlineSnapshot(`
    "[Note from the reaction-feedback plugin. The user did not type this.]
    Since your last turn, the user reacted to your messages:
    - 👍 ❤ 🔥 🎉 2 custom emojis on your reply to a message without text
    - 👎 on your reply to "Say \\"hi\\" then go on go on go on go on go on go on go on go …"
    This is feedback on how those replies were received, not an instruction."
  `);
  await react(first.reply, ["👎"]);
  expect((await ask("again")).note).toBeUndefined();
  expect(host.problems).toEqual([]);
});

it("ignores a cleared reaction, and those on messages that are not the agent's replies", async () => {
  const { host, ask, react, event } = setUp();
  const { request, reply } = await ask("hello");
  await react(reply, ["👍"]);
  await react(reply, []);
  await react(request, ["👍"]);
  await react("5", ["👍"]);
  const own = host.nextMessageId();
  await event("message_sent", { message_ids: [own], plugin: "other" });
  await react(own, ["👍"]);
  await host.emit("pre_gateway_dispatch", {
    event: { text: "/status", message_id: host.nextMessageId(), source: DM },
  });
  await react(host.nextMessageId(), ["👍"]);
  await react((await ask("hi", { origin: GROUP })).reply, ["👍"], { chat_id: "-5" });
  expect([(await ask("next")).note, (await ask("next", { origin: GROUP })).note]).toEqual([
    undefined,
    undefined,
  ]);
});

it("waits for the user's own next turn in the same session", async () => {
  const { host, ask, react } = setUp();
  await react((await ask("hello")).reply, ["👍"]);
  for (const turn of [
    { platform: "cron" },
    { platform: "subagent" },
    { parent_session_id: "s" },
    {},
  ]) {
    const session_id = turn.platform === "subagent" ? "child" : "s";
    expect(
      await host.decide("pre_llm_call", { session_id, ...turn }, { origin: DM }),
    ).toBeUndefined();
  }
  expect((await ask("after /new", { session_id: "other" })).note).toBeUndefined();
  expect((await ask("too slow", { acknowledged: false })).note).toContain("👍");
  expect((await ask("next")).note).toContain("👍");
});

it("keeps a reaction across a restart for 48 hours, and no text", async () => {
  const { host, ask, react } = setUp();
  await react((await ask("my secret")).reply, ["👎"]);
  await host.restart();
  const texts = readTexts(host.home, (name) => name.endsWith(".json"));
  expect(texts.map((text) => text.includes("secret"))).toEqual([false, false]);
  const next = await ask("next");
  expect(next.note).toContain("👎 on your reply to an earlier message");
  await react(next.reply, ["👍"]);
  await host.advance(48 * 3600);
  expect((await ask("much later")).note).toBeUndefined();
});

it("cannot tell whose reply it was while two topics run, unless the host says", async () => {
  for (const exact of [false, true]) {
    const { ask, react, event } = setUp(exact ? ["message_ids"] : []);
    const topic = (thread_id: string) => ({ origin: { ...DM, thread_id }, session_id: thread_id });
    await ask("one", topic("1"));
    const { reply, turn_id } = await ask("two", topic("2"));
    if (exact) await event("message_sent", { message_ids: [reply], turn_id });
    await react(reply, ["👍"]);
    expect((await ask("next", topic("1"))).note).toBeUndefined();
    expect((await ask("next", topic("2"))).note !== undefined).toBe(exact);
  }
});

it("passes on only the requester's reaction in a group", async () => {
  const { ask, react, event } = setUp(["message_ids", "reactors"]);
  const { reply, turn_id } = await ask("hello", { origin: GROUP });
  await event("message_sent", { chat_id: "-5", message_ids: [reply], turn_id });
  await react(reply, ["👍"], { chat_id: "-5", actor_id: "1" });
  await react(reply, ["👎"], { chat_id: "-5", actor_id: "2" });
  expect((await ask("next", { origin: GROUP })).note?.match(/^- .*/gm)).toEqual([
    '- 👍 on your reply to "hello"',
  ]);
});

it("keeps 20 reactions for each of 256 chats", () => {
  const one = (chat: number, id: number) => ({
    chat: `${chat}`,
    message_id: `${id}`,
    session_id: "s",
    emojis: ["👍"],
    custom: 0,
    at: 0,
  });
  let list = [];
  for (let chat = 0; chat < 300; chat++) list = withReaction(list, one(chat, 0));
  for (let id = 1; id <= 30; id++) list = withReaction(list, one(299, id));
  expect([list.length, list[0].chat, list.at(-20).message_id]).toEqual([275, "44", "11"]);
});
