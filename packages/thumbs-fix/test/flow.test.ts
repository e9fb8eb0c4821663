import { describe, expect, it } from "vitest";
import {
  Chat,
  CLOCK,
  edit,
  FIXED,
  MONDAY,
  PLAN,
  readSkill,
  setUp,
  stored,
  writeSkill,
} from "./support/chat.ts";

const addSkill = (host, name) =>
  writeSkill(host, PLAN.replace("name: plan", `name: ${name}`), name);

describe("from a thumbs-down to a repaired skill", () => {
  it("asks, shows a diff, applies it, tells the agent once, and undoes it", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask("plan my secret week"), "👎\ufe0f");
    host.answerWith({ edits: [MONDAY] });
    expect(await chat.say("My week starts on Monday.")).toBe(true);
    expect(readSkill(host)).toBe(PLAN);
    await chat.react(chat.lastId, "👍");
    expect(readSkill(host)).toBe(FIXED);
    await chat.ask();
    expect(chat.context).toContain('"plan"');
    await chat.ask();
    expect(chat.context).toBeUndefined();
    expect(
      [...chat.texts, await chat.feedback("history"), await chat.feedback("UNDO")].join("\n---\n"),
    ).toMatchSnapshot();
    expect(readSkill(host)).toBe(PLAN);
    await chat.ask();
    expect(chat.context).toContain('"plan"');

    const [request, ...others] = host.modelRequests;
    expect(others).toEqual([]);
    expect(request.input).toContain("My week starts on Monday.");
    expect(request.instructions).not.toMatch(/Monday|Sunday/);
    await host.restart();
    expect(stored(host) + request.input).not.toMatch(/secret|poor reply/);
    expect(host.problems).toEqual([]);
  });

  it("survives a restart between any two steps", async () => {
    const { host, chat } = setUp();
    const reply = await chat.ask();
    await host.restart();
    await chat.react(reply, "👎");
    await host.restart();
    host.answerWith({ edits: [MONDAY] });
    await chat.say("Monday");
    await host.restart();
    await chat.react(chat.lastId, "👍");
    await host.restart();
    await chat.ask();
    expect([readSkill(host), chat.texts.length, chat.context]).toEqual([
      FIXED,
      4,
      expect.any(String),
    ]);
  });

  it("lets the user choose among skills, and passes other text to the agent", async () => {
    const { host, chat } = setUp();
    addSkill(host, "Notes");
    await chat.react(await chat.ask("go", ["plan", "Notes", "never-existed"]), "👎");
    const question = chat.lastId;
    expect(chat.last).toContain("1. `plan`\n2. `Notes`\n\n");
    expect(await chat.say("what is the weather?")).toBe(false);
    expect(chat.last).toContain("went to the agent");
    expect(await chat.say("neither", { reply_to_message_id: question })).toBe(true);
    expect(await chat.say("`nOTES`")).toBe(true);
    expect(chat.last).toContain("`Notes`. What went wrong?");
  });

  it("says so when there is no turn or no skill, and ignores what is not a complaint", async () => {
    const { host, chat } = setUp();
    await chat.react("50", "👎");
    expect(chat.last).toContain("no record");
    await chat.react(await chat.ask("hello", []), "👎");
    expect(chat.last).toContain("used no skill");
    const own = chat.lastId;
    await chat.feedback("reject");
    const reply = await chat.ask();
    await chat.react(own, "👎");
    await chat.react(String(Number(reply) - 1), "👎");
    await chat.react(reply, "❤");
    await chat.react(reply);
    await chat.feedback();
    await chat.react(host.nextMessageId(), "👎");
    expect(chat.texts).toHaveLength(2);
  });

  it("opens one repair however often the thumbs-down comes and goes", async () => {
    const { host, chat } = setUp();
    const reply = await chat.ask();
    await chat.react(reply, "👎");
    await host.restart();
    await chat.react(reply, "👎");
    expect(chat.texts).toHaveLength(1);
    await chat.react(reply);
    expect(chat.last).toContain("took the 👎 back");
    expect(await chat.say("unrelated")).toBe(false);
    await chat.react(reply, "👎");
    host.answerWith({ edits: [MONDAY] });
    await chat.say("Monday");
    await chat.react(chat.lastId, "👍");
    await chat.react(reply);
    await chat.react(reply, "👎");
    expect(chat.last).toContain("already led to repair 1");
    expect((await chat.feedback("history")).match(/Repair \d/g)).toEqual(["Repair 1"]);
  });

  it("asks for the open answer before it starts another repair", async () => {
    const { chat } = setUp();
    const [first, second] = [await chat.ask(), await chat.ask()];
    await chat.react(first, "👎");
    await chat.react(second, "👎");
    expect(chat.last).toContain("Repair 1 is waiting for your answer");
  });
});

describe("the question", () => {
  it("expires, also across a restart, and later messages reach the agent", async () => {
    const { host, chat } = setUp({ settings: { "thumbs-fix": { answer_minutes: 2 } } });
    await chat.react(await chat.ask(), "👎");
    await host.restart();
    await host.advance(121);
    expect(chat.last).toContain("no answer in time");
    expect(await chat.say("book a table")).toBe(false);
    expect(host.modelRequests).toEqual([]);
  });

  it("never swallows media, commands, replies to other messages or other topics", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask(), "👎");
    expect([
      await chat.say("", { message_type: "photo" }),
      await chat.say("", { message_type: "voice" }),
      await chat.say("/status"),
      await chat.say("done", { internal: true }),
      await chat.say("about that", { reply_to_message_id: "7" }),
      await chat.say("sent before the question", { message_id: "90" }),
      await new Chat(host, { thread_id: "9" }).say("elsewhere"),
      await new Chat(host, { user_id: "1002" }).say("someone else"),
    ]).not.toContain(true);
    expect(chat.texts.filter((text) => text.includes("still needs"))).toHaveLength(1);
    expect(await chat.say("  ")).toBe(true);
    expect(await chat.feedback()).toBe("Repair 1: `plan`, awaiting-answer");
  });

  it("cuts a long answer between characters, and says so", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask(), "👎");
    host.answerWith({ edits: [] });
    await chat.say("🙂".repeat(5000));
    expect(host.modelRequests[0].input.match(/🙂/gu)).toHaveLength(4096);
    expect(chat.texts.slice(1)).toEqual([
      expect.stringContaining("cut to its first 4096"),
      expect.stringContaining("Drafting"),
      expect.stringContaining("not at fault"),
    ]);
  });

  it("takes no answer until it has been delivered, which may be after a restart", async () => {
    const { host, chat } = setUp();
    const reply = await chat.ask();
    host.offline = true;
    await chat.react(reply, "👎");
    expect(await chat.say("unrelated")).toBe(false);
    host.offline = false;
    await host.restart();
    expect(chat.texts).toEqual([expect.stringContaining("What went wrong?")]);
    host.answerWith({ edits: [MONDAY] });
    expect(await chat.say("Monday")).toBe(true);
  });
});

describe("which skills a reply used", () => {
  it("offers those of an earlier turn, but not of an earlier session", async () => {
    const { chat } = setUp();
    await chat.ask();
    await chat.react(await chat.ask("and again", []), "👎");
    expect(chat.last).toContain("`plan` was loaded earlier");
    await chat.feedback("reject");
    chat.session = "after-new";
    await chat.react(await chat.ask("hello", []), "👎");
    expect(chat.last).toContain("used no skill");
  });

  it("counts a skill bound to the topic, and every turn that followed one message", async () => {
    const { host, chat } = setUp();
    addSkill(host, "notes");
    await chat.say("go", { auto_skill: "notes" });
    await chat.turn("go", []);
    await chat.react(await chat.turn("typed mid-turn", ["plan"]), "👎");
    expect(chat.last).toContain("1. `plan`\n2. `notes`");
  });

  it("asks for confirmation when the message may be a scheduled post", async () => {
    const { host, chat } = setUp();
    const reply = await chat.ask();
    await host.advance(3600);
    await host.decide("pre_llm_call", { session_id: "cron_1", turn_id: "c", platform: "cron" });
    const post = host.nextMessageId();
    await chat.react(post, "👎");
    expect(chat.last).toContain("may be a scheduled post");
    expect(await chat.say("never mind")).toBe(false);
    await chat.react(post);
    await chat.react(reply, "👎");
    expect(chat.last).toContain("That reply used the skill `plan`");
  });
});

describe("approval", () => {
  it("is not given by a thumbs-up on the question, with a thumbs-down, or on an older diff", async () => {
    const { host, chat } = setUp();
    const old = await chat.propose(MONDAY);
    for (const { message_id } of chat.messages.slice(0, 2)) await chat.react(message_id, "👍");
    await chat.react(old, "👍", "👎");
    host.answerWith({ edits: [CLOCK] });
    await chat.feedback("retry 1 it is the clock");
    expect(host.modelRequests[1].input).toContain("that was wrong\nit is the clock");
    const current = chat.lastId;
    await chat.react(old, "👍");
    expect(readSkill(host)).toBe(PLAN);
    await chat.react(current, "👎");
    expect(chat.last).toContain("Rejected repair 1");
    expect(await chat.feedback("approve 1")).toContain("is rejected");
  });

  it("says that a thumbs-up on a former diff changed nothing, and what is left to do", async () => {
    const { host, chat } = setUp();
    const thumbUp = async (id: string) => {
      const before = chat.texts.length;
      await chat.react(id);
      await chat.react(id, "👍");
      return chat.texts.slice(before).join();
    };
    const first = await chat.propose(MONDAY);
    await chat.feedback("show 1");
    const second = chat.lastId;
    expect(await thumbUp(first)).toMatch(/changed nothing. React to the newest one/);
    await chat.feedback("reject 1");
    expect(await thumbUp(second)).toMatch(/changed nothing.*\/feedback retry 1$/);
    host.answerWith(new Error("the provider is down"));
    await chat.feedback("retry 1");
    expect(await thumbUp(second)).toMatch(/changed nothing.*\/feedback retry 1$/);
    expect(readSkill(host)).toBe(PLAN);

    host.answerWith({ edits: [CLOCK] });
    await chat.feedback("retry 1");
    const applied = chat.lastId;
    await chat.feedback("approve 1");
    expect(await thumbUp(applied)).toBe("");
    expect(await thumbUp(first)).toMatch(/changed nothing. Repair 1 is applied/);
    expect(readSkill(host)).not.toContain("Monday");
  });

  it("needs the whole diff, and says so of a thumbs-up that came before its last part", async () => {
    let room = Infinity;
    const sent: string[] = [];
    let lastText = "";
    const send = async ({ text }) => {
      if (room-- <= 0) throw new Error("the network is down");
      lastText = text;
      sent.push(host.nextMessageId());
      return { message_ids: sent.slice(-1) };
    };
    const { host, chat } = setUp({ services: { send } });
    const long = `on Monday.\n${"A further rule to follow.\n".repeat(300)}End`;
    room = 3;
    await chat.propose(edit("on Sunday", long));
    await chat.react(sent[2], "👍");
    expect(readSkill(host)).toBe(PLAN);
    room = Infinity;
    await host.advance(60);
    await chat.react(sent[2], "👍");
    expect([readSkill(host), lastText]).toEqual([
      PLAN,
      expect.stringContaining("came before the end"),
    ]);
    await chat.react(sent[3], "👍");
    expect(readSkill(host)).toBe(PLAN.replace("on Sunday", long));
  });

  it("is refused by command while the diff has not arrived", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask(), "👎");
    host.answerWith({ edits: [MONDAY] });
    host.offline = true;
    await chat.say("Monday");
    expect(await chat.feedback("approve")).toContain("has not reached you");
    expect(readSkill(host)).toBe(PLAN);
    host.offline = false;
    await host.advance(60);
    expect(chat.texts.filter((text) => text.includes("```diff"))).toHaveLength(1);
    expect(await chat.feedback("approve plan")).toContain("Applied");
  });

  it.each([
    ["after", 1, FIXED],
    ["before", -1, PLAN],
  ])(
    "by a command sent just %s the diff goes by the ids, not the receipt",
    async (_, offset, wanted) => {
      let approval;
      const send = async ({ text }) => {
        const id = host.nextMessageId();
        if (text.includes("```diff") && !approval) {
          const origin = { ...chat.origin, message_id: String(Number(id) + offset) };
          approval = host.dispatcher.command("/feedback approve", { origin });
          await new Promise((resolve) => setTimeout(resolve, 100));
        }
        return { message_ids: [id] };
      };
      const { host, chat } = setUp({ services: { send } });
      await chat.propose(MONDAY);
      await approval;
      expect(readSkill(host)).toBe(wanted);
    },
  );

  it("posts no diff for a repair that was rejected while it was drafted", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask(), "👎");
    host.answerWith(async () => {
      await host.dispatcher.command("/feedback reject", { origin: chat.origin });
      return { edits: [MONDAY] };
    });
    await chat.say("Monday");
    expect(chat.last).toContain("Drafting");
    expect(await chat.feedback("history")).toContain("rejected");
  });

  it("refuses a diff of a skill that has changed since", async () => {
    const { host, chat } = setUp();
    const diff = await chat.propose(MONDAY);
    writeSkill(host, `${PLAN}More.\n`);
    await chat.react(diff, "👍");
    expect([chat.last, readSkill(host)]).toEqual([
      expect.stringContaining("has changed"),
      `${PLAN}More.\n`,
    ]);
  });
});

describe("groups", () => {
  const inGroup = (host, user_id, exact) =>
    Object.assign(new Chat(host, { chat_id: "-500", chat_type: "group", user_id }), { exact });

  it("work with exact ids, for the requester alone", async () => {
    const { host } = setUp({ features: ["resident", "message_ids", "reactors"] });
    const [ann, bob] = [inGroup(host, "1", true), inGroup(host, "2", true)];
    await ann.say("plan my week");
    await bob.say("hello");
    const reply = await ann.turn("plan my week", ["plan"]);
    await bob.turn("hello", []);
    await bob.react(reply, "👎");
    expect(ann.texts).toEqual([]);
    await ann.react(reply, "👎");
    expect(await bob.say("not my answer")).toBe(false);
    host.answerWith({ edits: [MONDAY] });
    await ann.say("Monday");
    const diff = ann.lastId;
    await bob.react(diff, "👍");
    expect(await bob.feedback("approve 1")).toContain("no repair 1");
    expect(readSkill(host)).toBe(PLAN);
    await bob.react(diff, "👎");
    await ann.react(diff, "👍");
    expect(readSkill(host)).toBe(FIXED);
    await bob.ask("hello", []);
    await ann.ask();
    expect([bob.context, ann.context]).toEqual([undefined, expect.stringContaining("plan")]);
  });

  it("go by commands where reactions do not say who reacted", async () => {
    const { host } = setUp();
    const ann = inGroup(host, "1", false);
    await ann.react(await ann.ask(), "👎");
    expect(ann.texts).toEqual([]);
    host.answerWith({ edits: [MONDAY] });
    await ann.feedback("bad Monday");
    expect(ann.last).not.toContain("👍");
    await ann.react(ann.lastId, "👍");
    expect(readSkill(host)).toBe(PLAN);
    await ann.feedback("approve");
    expect(readSkill(host)).toBe(FIXED);
  });
});
