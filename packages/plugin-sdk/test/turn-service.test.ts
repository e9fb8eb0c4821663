import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { describePlugin, disclose, turnsDir } from "../src/host/index.ts";
import { definePlugin } from "../src/index.ts";
import { createFakeHost } from "../src/testing/index.ts";

const DM = { platform: "telegram", chat_id: "1005", chat_type: "dm", user_id: "1005" };
const description = "Uses the record of turns";

const plain = definePlugin({
  name: "plain",
  description,
  needs: ["turns"],
  decisions: {
    pre_llm_call: {
      reads: [],
      decide: (event, { turns }) => ({
        context: JSON.stringify([event, turns.prompted, turns.turn?.message_id]),
      }),
    },
  },
  commands: {
    turns: { description, run: async (_, ctx) => JSON.stringify(await ctx.turns.list(DM)) },
  },
});

const tools: unknown[] = [];
const skilled = definePlugin({
  name: "skilled",
  description,
  needs: ["turns", "skills"],
  hooks: {
    post_tool_call: {
      tools: ["terminal"],
      reads: ["tool_name"],
      handle: (event) => void tools.push(event),
    },
  },
});

function setUp(plugins = [skilled, plain]) {
  const host = createFakeHost({ plugins, origin: DM });
  onTestFinished(() => host.close());
  async function turn(message_id: string, turn_id?: string) {
    const ids = { session_id: "s", turn_id };
    await host.emit("pre_gateway_dispatch", { event: { text: "secret", message_id, source: DM } });
    const note = await host.decide("pre_llm_call", { ...ids, user_message: "secret" });
    for (const tool_name of ["skill_view", "terminal"])
      await host.emit("post_tool_call", { ...ids, tool_name, args: { name: tool_name } });
    return note?.context;
  }
  return { host, turn, list: async () => JSON.parse(await host.command("/turns")) };
}

it.each([
  ["with turn ids", (id: string) => `t${id}`],
  ["without", () => undefined],
])("keeps one record for two plugins, %s, and hands each only what it reads", async (_, idOf) => {
  const { host, turn, list } = setUp();
  tools.length = 0;
  await turn("10", idOf("10"));
  expect(await turn("12", idOf("12"))).toBe('[{},true,"12"]');
  await host.restart();
  const skills = ["skill_view"];
  expect(await list()).toMatchObject([
    { message_id: "10", skills },
    { message_id: "12", skills },
  ]);
  expect(tools).toEqual([{ tool_name: "terminal" }, { tool_name: "terminal" }]);
  expect(readdirSync(join(host.home, "plugin-data"))).toEqual(["_turns"]);
  expect(host.problems).toEqual([]);
});

it("goes on writing for one plugin after the other is unloaded and purged", async () => {
  const { host, turn } = setUp();
  await turn("10", "a");
  await host.dispatcher.unload("skilled");
  rmSync(host.dataDir("skilled"), { recursive: true, force: true });
  await turn("12", "b");
  await host.advance(1);
  const folder = turnsDir(host.home);
  const text = readFileSync(join(folder, readdirSync(folder)[0]), "utf8");
  expect([JSON.parse(text).data.turns.length, text.includes("secret")]).toEqual([2, false]);
});

it.each([
  [["thumbs-fix", "reaction-feedback"], ["notes"]],
  [["reaction-feedback"], []],
])("starts from the turns that the released %j kept", async (plugins, skills) => {
  const { host, turn, list } = setUp();
  for (const name of plugins) {
    const folder = `../../thumbs-fix/test/fixtures/released/plugin-data/${name}`;
    cpSync(new URL(folder, import.meta.url), host.dataDir(name), { recursive: true });
  }
  await turn("200", "new");
  await host.restart();
  expect(await list()).toMatchObject([{ message_id: "163", skills }, { id: "new" }]);
});

it("discloses the record and its hooks, with no tool arguments unless skills are needed", () => {
  const [few, many] = [plain, skilled].map((plugin) => disclose(describePlugin(plugin)));
  expect(few).toMatch(
    /pre_gateway_dispatch[\s\S]*handed no message text[\s\S]*plugin-data\/_turns/,
  );
  expect(many).toMatch(/post_tool_call \(skill_view, terminal\):.* args\*/);
});
