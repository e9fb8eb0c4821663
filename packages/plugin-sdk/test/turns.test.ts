import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { definePlugin } from "../src/index.ts";
import { createFakeHost } from "../src/testing/index.ts";
import { TURN_READS, turnHooks, turnsOf } from "../src/turns/index.ts";

const plugin = definePlugin({
  name: "probe",
  description: "Says which turn a message belongs to",
  hooks: {
    ...turnHooks,
    pre_gateway_dispatch: {
      reads: TURN_READS.pre_gateway_dispatch,
      handle: async (event, ctx) => void (await turnsOf(ctx).noteMessage(event, ctx)),
    },
    pre_llm_call: {
      reads: TURN_READS.pre_llm_call,
      handle: async (event, ctx) => void (await turnsOf(ctx).begin(event, ctx)),
    },
    on_skill_lifecycle: {
      reads: TURN_READS.on_skill_lifecycle,
      handle: (event, ctx) => turnsOf(ctx).noteSkillLoad(event),
    },
    gateway_platform_event: {
      reads: TURN_READS.gateway_platform_event,
      handle: (event, ctx) => turnsOf(ctx).noteSent(event),
    },
  },
  commands: {
    locate: {
      description: "Locates a message",
      run: async (id, ctx) => JSON.stringify(await turnsOf(ctx).locate(ctx.origin, id)),
    },
  },
  stop: (ctx) => turnsOf(ctx).flush(),
});

const DM = { platform: "telegram", chat_id: "1001", chat_type: "dm", user_id: "1001" };

function setUp(features = []) {
  const host = createFakeHost({ plugins: [plugin], features });
  onTestFinished(() => host.close());
  const folder = join(host.dataDir("probe"), "turns");
  const locate = async (id: number, origin = DM) =>
    JSON.parse(await host.command(`/locate ${id}`, { origin }));
  async function begin(id: number, origin = DM) {
    await host.emit("pre_gateway_dispatch", {
      event: { text: "secret", message_id: id, source: origin },
    });
    await host.emit("pre_llm_call", { session_id: "s", turn_id: `t${id}` }, { origin });
  }
  /** Plays traffic recorded from Hermes, with or without its session variables. */
  async function replay(name: string, withOrigin: boolean) {
    const file = new URL(`../../../tests/fixtures/hermes/${name}.jsonl`, import.meta.url);
    for (const line of readFileSync(file, "utf8").trim().split("\n")) {
      const { at, hook, kwargs, session_env = {} } = JSON.parse(line);
      const facts = Object.entries(session_env).map(([key, value]) => [
        key.replace(/^HERMES_(SESSION_(?!KEY|ID))?/, "").toLowerCase(),
        value,
      ]);
      if (hook)
        await host.emit(hook, kwargs, { at, origin: withOrigin ? Object.fromEntries(facts) : {} });
    }
  }
  return { host, folder, locate, begin, replay };
}

it.each([
  ["skill-view", 104, [["brew-tea"]]],
  ["skill-view", 106, [["brew-tea"]]],
  ["skill-command", 110, [["brew-tea"]]],
  ["subagent", 146, [["brew-tea"], []]],
  ["background-review", 191, [[]]],
])("finds the skills behind Hermes' recorded %s, message %i", async (name, id, skills) => {
  const { host, locate, replay } = setUp();
  await replay(name, true);
  await host.restart();
  const { turns, doubtful } = await locate(id);
  expect([turns.map((turn) => turn.skills), doubtful, host.problems]).toEqual([skills, false, []]);
});

it("finds the chat by the sender where the host gives no origin", async () => {
  const { locate, replay } = setUp();
  await replay("skill-view", false);
  expect(await locate(104)).toMatchObject({ turns: [{ skills: ["brew-tea"], message_id: "103" }] });
});

it("tells replies from the user's, plugins', commands' and groups' messages", async () => {
  const { host, locate, begin, replay } = setUp();
  await begin(10);
  const payload = { chat_id: "1001", message_ids: ["12"], plugin: "other" };
  await host.emit("gateway_platform_event", {
    platform: "telegram",
    event_type: "message_sent",
    payload,
  });
  await host.emit("pre_gateway_dispatch", {
    event: { text: "/status now", message_id: 50, source: DM },
  });
  await replay("group-message", true);
  expect(await Promise.all([9, 10, 11, 12, 40, 51].map((id) => locate(id)))).toMatchObject([
    { kind: "unknown" },
    { kind: "user" },
    { kind: "reply", doubtful: false },
    { kind: "plugin", plugin: "other" },
    { kind: "reply", doubtful: true },
    { kind: "no_turn", command: "status" },
  ]);
  expect(await locate(178, { ...DM, chat_id: "-100500" })).toEqual({ kind: "group" });
});

it("doubts a reply while another topic's turn was running", async () => {
  const { locate, begin } = setUp();
  await begin(10, { ...DM, thread_id: "1" });
  await begin(11, { ...DM, thread_id: "2" });
  expect(await locate(12)).toMatchObject({ doubtful: true, turns: [{ id: "t10" }, { id: "t11" }] });
});

it("infers nothing on a host that reports the ids of replies", async () => {
  const { host, locate, begin } = setUp(["message_ids"]);
  await begin(10);
  await begin(11);
  const payload = { chat_id: "1001", message_ids: ["12"], turn_id: "t10" };
  await host.emit("gateway_platform_event", {
    platform: "telegram",
    event_type: "message_sent",
    payload,
  });
  expect([await locate(12), await locate(13)]).toMatchObject([
    { turns: [{ id: "t10" }] },
    { kind: "unknown" },
  ]);
});

it("writes a moment later, without text, within its bounds", async () => {
  const { host, folder, locate, begin } = setUp();
  for (let id = 2; id <= 900; id += 2) await begin(id);
  expect(() => readdirSync(folder)).toThrow();
  await host.advance(1);
  const text = readFileSync(join(folder, readdirSync(folder)[0]), "utf8");
  expect([text.includes("secret"), JSON.parse(text).data.turns.length]).toEqual([false, 200]);
  expect(await locate(3)).toEqual({ kind: "unknown" });
  for (let chat = 0; chat < 260; chat++)
    writeFileSync(join(folder, `${String(chat).padStart(24, "0")}.json`), "");
  await begin(2, { ...DM, chat_id: "7" });
  await host.advance(1);
  expect(readdirSync(folder)).toHaveLength(256);
});

it("leaves a damaged file alone, and goes on in memory", async () => {
  const { host, folder, locate, begin } = setUp();
  await begin(10);
  await host.restart();
  const file = join(folder, readdirSync(folder)[0]);
  writeFileSync(file, "{");
  await begin(20);
  await host.advance(1);
  expect([(await locate(21)).kind, readFileSync(file, "utf8")]).toEqual(["reply", "{"]);
  expect(host.logs.at(-1)?.message).toContain("is damaged");
});
