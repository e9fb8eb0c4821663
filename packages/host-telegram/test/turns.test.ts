import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { callTool, users, waitFor } from "../../../tests/mocks/index.ts";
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

const plugin = (parts) => definePlugin({ name: "subject", description: "Under test", ...parts });
const never = () => new Promise(() => {});
const hasButtons = ({ buttons }) => buttons.length > 0;

describe("sessions", () => {
  it("remembers a conversation until /new", async () => {
    await world.attached({ agent: ({ history }) => `${history.length} earlier` });
    await chat.ask("one", "0 earlier");
    await chat.ask("two", "2 earlier");
    await chat.ask("/new", "new conversation");
    await chat.ask("three", "0 earlier");
    const [first, second] = world.seen("on_session_start").map(({ session_id }) => session_id);
    expect(first).not.toBe(second);
    expect(world.seen("on_session_reset")).toMatchObject([
      { old_session_id: first, session_id: second },
    ]);
    expect(world.seen("agent_loop_stopped")).toEqual([]);
  });

  it.each([
    ["/stop", "stop_command"],
    ["/new", "new_command"],
  ])("%s ends a turn whose agent ignores the signal", async (command, invalidation_reason) => {
    await world.attached({ agent: ({ text }) => (text === "slow" ? never() : "Quick.") });
    chat.send("slow");
    await world.saw("pre_llm_call");
    chat.send("waiting");
    await chat.ask("/help", "/stop");
    await chat.ask(command, "dropped 1 waiting message");
    await chat.ask("next", "Quick.");
    await chat.ask("/stop", "Nothing was running.");
    expect(world.seen("agent_loop_stopped")).toMatchObject([{ invalidation_reason }]);
    expect(world.seen("pre_llm_call").map((e) => e.user_message)).toEqual(["slow", "next"]);
    expect(world.seen("pre_gateway_dispatch")[1].mid_turn).toBe(true);
  });

  it("lets nobody stop another person's turn in a group", async () => {
    await world.attached({ agent: never });
    telegram.group().send("slow");
    await world.saw("pre_llm_call");
    const reply = await telegram.group({ user: users.friend }).ask("/stop");
    expect(reply.text).toBe("Nothing was running.");
  });

  it("serves other chats while a plugin weighs one message", async () => {
    let release;
    const held = new Promise((done) => (release = done));
    async function decide({ event }, ctx) {
      ctx.stepAside();
      if (event.text === "weighty") await held;
    }
    const pre_gateway_dispatch = { reads: ["event.text"], deadlineMs: 25_000, decide };
    await world.attached({ plugins: [plugin({ decisions: { pre_gateway_dispatch } })] });
    chat.send("weighty");
    await telegram.dm(users.friend).ask("light");
    expect(chat.botMessages).toEqual([]);
    release();
    await chat.waitForMessage("weighty");
  });

  it("runs a skill as a command", async () => {
    mkdirSync(join(world.home, "skills/brew-tea"), { recursive: true });
    const content = "---\nname: brew-tea\ndescription: Brew tea.\n---\nSteep it.";
    writeFileSync(join(world.home, "skills/brew-tea/SKILL.md"), content);
    await world.attached();
    await chat.ask("/skills", "/brew-tea Brew tea.");
    await chat.ask("/brew_tea green");
    expect(world.seen("pre_llm_call")[0].user_message).toMatch(
      /^\[IMPORTANT: The user has invoked the "brew-tea" skill,.*Steep it\.\n\ngreen$/s,
    );
  });

  it("tells the user of a provider's error, and of a model that never finishes", async () => {
    world.model.when("bad", { error: { status: 401, message: "Wrong key" } });
    world.model.when("loop", callTool("skill_view", { name: "absent" }));
    await world.assistant();
    await chat.ask("bad", "Wrong key");
    await chat.ask("loop", "still calling tools");
    expect(world.seen("on_session_end")).toMatchObject([{ failed: true }, { failed: true }]);
  });

  it.each([
    [[], 0],
    [["w"], 1],
  ])("runs an opt-in worker only if named: %j", async (workers, runs) => {
    const run = vi.fn(async () => {});
    const plugins = [plugin({ worker: { name: "w", label: "W", optIn: true, run } })];
    await world.attached({ plugins, workers });
    await chat.ask("/help");
    expect(run).toHaveBeenCalledTimes(runs);
  });

  it("runs a plugin's worker until the host closes", async () => {
    let state = "idle";
    async function run({ signal }) {
      state = "working";
      await new Promise((done) => signal.addEventListener("abort", done));
      state = "done";
    }
    const { stop } = await world.attached({
      plugins: [plugin({ worker: { name: "w", label: "W", run } })],
    });
    await waitFor(() => state === "working", "the worker");
    await stop();
    expect(state).toBe("done");
  });
});

describe("clarify", () => {
  const tea = { question: "Which tea?", choices: ["Green", "Black", "White"] };
  const begin = (args, options = {}) =>
    world.attached({
      agent: ({ tools }) => tools.clarify.run(args).then(() => "Thanks."),
      ...options,
    });
  const result = async () => JSON.parse((await world.saw("post_tool_call")).result);

  it("takes a button, a number, several ticks and free words, in Hermes' shape", async () => {
    await begin({ questions: [tea, tea, { ...tea, multi_select: true }, "Anything else?"] });
    const first = await chat.ask("go", hasButtons);
    const labels = first.buttons.flat().map(({ text }) => text);
    expect(labels).toEqual(["Green (Recommended)", "Black", "White", "Other (type your answer)"]);
    chat.press(first, "Green");
    await chat.waitForMessage();
    const several = await chat.ask("2", ({ buttons }) => buttons.length === 5);
    for (const label of ["White", "Green", "Done"]) chat.press(several, label);
    await chat.waitForMessage("Anything else?");
    await chat.ask("No sugar", "Thanks.");
    const asked = { question: tea.question, choices_offered: tea.choices, status: "answered" };
    expect(await result()).toEqual({
      outcome: "submitted",
      responses: [
        { ...asked, user_response: "Green" },
        { ...asked, user_response: "Black" },
        { ...asked, user_response: ["Green", "White"] },
        { ...asked, question: "Anything else?", choices_offered: null, user_response: "No sugar" },
      ],
    });
    await waitFor(() => first.buttons[0][0].text.startsWith("✓ Green"), "the receipt");
  });

  it("takes no answer from another person in the group", async () => {
    await begin(tea);
    const [owner, friend] = [telegram.group(), telegram.group({ user: users.friend })];
    const card = await owner.ask("go", hasButtons);
    friend.press(card, "Black");
    expect((await telegram.waitForCall("answerCallbackQuery")).params.text).toMatch(/someone else/);
    owner.press(card, "White");
    expect((await result()).responses[0].user_response).toBe("White");
  });

  it("reports silence as unanswered, and asks no further", async () => {
    await begin({ questions: [tea, tea] }, { answerSeconds: 0.05 });
    await chat.ask("go", "Thanks.");
    const unanswered = { status: "unanswered", user_response: null };
    expect(await result()).toMatchObject({
      outcome: "timed_out",
      responses: [unanswered, unanswered],
    });
    expect(chat.botMessages).toHaveLength(2);
  });

  it("is cancelled by /stop, after which text is a message again", async () => {
    await begin(tea);
    await chat.ask("go", hasButtons);
    await chat.ask("/stop", "Stopped.");
    expect(await result()).toMatchObject({ outcome: "cancelled" });
    await chat.ask("Green", ({ buttons }) => buttons.length === 4);
    expect(world.seen("pre_llm_call")).toHaveLength(2);
  });

  it("tells the model what is wrong with its arguments", async () => {
    await begin({ questions: [] });
    await chat.ask("go", "Thanks.");
    expect((await result()).error).toMatch(/Pass questions/);
  });

  it.each([
    ["Allow once", "Ran."],
    ["Deny", "Held."],
  ])("asks for a plugin's approval, where only a button counts: %s", async (label, reply) => {
    const pre_tool_call = { reads: [], decide: () => ({ action: "approve", message: "Sure?" }) };
    await world.attached({
      plugins: [plugin({ decisions: { pre_tool_call } })],
      agent: ({ text, turn }) =>
        text === "go"
          ? turn.tool("deploy", { to: "live" }, () => "Ran.").catch(() => "Held.")
          : "Later.",
    });
    const card = await chat.ask("go", hasButtons);
    expect(card.text).toContain('"to": "live"');
    await chat.ask("1", "once my question above is answered");
    chat.press(card, label);
    expect((await chat.waitForMessage()).text).toBe(reply);
  });
});
