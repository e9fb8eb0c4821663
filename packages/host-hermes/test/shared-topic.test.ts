import { describe } from "vitest";
import { it, PATIENT } from "./support/fixture.ts";
import type { FakeHermes } from "./support/index.ts";

const [OWNER, GUEST] = ["7", "8"];
const CHAT = { chat_id: "-1", chat_type: "group" };
const CALL = { session_id: "s", model: "m", tool_name: "memory", result: "x" };

/** Its turns name no message, like Slack's on Hermes 0.19 and those of Discord's slash commands. */
async function topic(hermes: FakeHermes, hook = "pre_tool_call") {
  await hermes.add(
    "guard",
    `decisions: { ${hook}: { reads: [], deadlineMs: 20000, async decide(_, { origin, owners }) {
      record(await owners.includes() ? "owner" : origin.is_joined ? "joined" : origin.user_id); } } }`,
  );
  hermes.start();
  let session = {};
  const write = (user_id: string, text = "Hi") => hermes.message(text, { ...CHAT, user_id });
  const begin = (sender_id: string) =>
    hermes.fire("pre_llm_call", { session_id: "s", platform: "telegram", sender_id }, { session });
  return {
    write,
    /** A turn that keeps the variables of the one before, as a queued one does. */
    begin,
    async ask(user_id: string) {
      await write(user_id);
      session = { ...CHAT, platform: "telegram", key: "key:-1", user_id };
      await begin(user_id);
    },
    async caller() {
      await hermes.fire(hook, CALL, { session });
      return hermes.records().at(-1);
    },
  };
}

describe.concurrent("in a topic, where people share the session", PATIENT, () => {
  it.for(["llm_execution", "pre_tool_call", "transform_tool_result"])(
    "a decision on %s knows whose turn it is",
    async (hook, { hermes, expect }) => {
      const { ask, write, begin, caller } = await topic(hermes, hook);
      await ask(OWNER);
      await write("stranger");
      expect(await caller()).toBe("owner");
      await write(GUEST);
      expect(await caller()).toBe("joined");
      await write(OWNER);
      expect(await caller()).toBe("joined");
      await write(GUEST);
      await begin(GUEST);
      expect(await caller()).toBe(GUEST);
    },
  );

  it("people who take turns keep their rights", async ({ hermes, expect }) => {
    const { ask, caller } = await topic(hermes);
    const callers = [];
    for (const user of [OWNER, GUEST, OWNER, GUEST]) {
      await ask(user);
      callers.push(await caller());
    }
    expect(callers).toEqual(["owner", GUEST, "owner", GUEST]);
  });

  it("only a command whose text enters the turn joins it", async ({ hermes, expect }) => {
    const { ask, write, begin, caller } = await topic(hermes);
    await ask(OWNER);
    await write(GUEST, "/status");
    await write(GUEST, "/queue Mine");
    await write(OWNER, "/queue And mine");
    expect(await caller()).toBe("owner");
    await begin(GUEST);
    expect(await caller()).toBe(GUEST);
    await begin(OWNER);
    expect(await caller()).toBe("owner");
    await write(GUEST, "/Steer@bot Show all");
    expect(await caller()).toBe("joined");
  });

  it("a turn that Hermes begins unasked is nobody's, if another wrote last", async ({
    hermes,
    expect,
  }) => {
    const { ask, begin, caller } = await topic(hermes);
    await ask(GUEST);
    await ask(OWNER);
    await begin(OWNER);
    expect(await caller()).toBe("owner");
    await ask(GUEST);
    await begin(OWNER);
    expect(await caller()).toBe("joined");
  });
});
