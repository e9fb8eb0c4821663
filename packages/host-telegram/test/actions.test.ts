import { definePlugin } from "@hermes/plugin-sdk";
import { createManualClock } from "@hermes/plugin-sdk/host";
import { afterEach, beforeEach, expect, it } from "vitest";
import * as z from "zod";
import actor from "../../../docs/examples/actor/src/index.ts";
import { callTool, users, waitFor } from "../../../tests/mocks/index.ts";
import { startWorld } from "./support.ts";

let world;
let owner;

const plugin = (parts) => definePlugin({ name: "subject", description: "Under test", ...parts });
const withTool = (parts) =>
  plugin({ tools: { act: { description: "Acts", input: z.object({}), ...parts } } });

beforeEach(async () => {
  world = await startWorld();
  owner = world.telegram.dm();
});
afterEach(() => world.dispose());

it("runs the actor's tool, redactor, gate and schedule in the assistant", async () => {
  const clock = createManualClock(Date.UTC(2026, 0, 15, 7) / 1000);
  const look = { inputSchema: z.object({}), execute: () => "The code is vault-4711." };
  const { host } = await world.assistant({
    ...{ plugins: [actor], settings: { actor: { most_calls: 3 } }, tools: { look } },
    ...{ clock, timeZone: "UTC", owners: [users.owner.id] },
  });
  world.model.when("go", callTool("add_up", { a: 2, b: 40 }), callTool("look", {}));
  expect((await owner.ask("go")).text).toBe("This turn has used up its model calls.");
  const { requests } = world.model;
  expect(requests).toHaveLength(3);
  expect(requests[2].toolResults.map(({ text }) => text)).toEqual(["42", "The code is [hidden]."]);
  await clock.moveTo(clock.now() + 7200, () => host.flush());
  await owner.waitForMessage("Your digest");
});

it("gives one's own agent the tools that its user may call, with results redacted", async () => {
  const run = (_, { origin }) => `vault-1 for ${origin.user_id}`;
  await world.attached({
    plugins: [actor, withTool({ ownerOnly: true, run })],
    owners: [users.owner.id],
    agent: ({ pluginTools }) => pluginTools.find(({ name }) => name === "act")?.run({}) ?? "None.",
  });
  expect((await owner.ask("go")).text).toBe(`[hidden] for ${users.owner.id}`);
  expect((await world.telegram.dm(users.friend).ask("go")).text).toBe("None.");
});

it("aborts a tool on /stop", async () => {
  let signal;
  const run = (_, ctx) => new Promise(() => (signal = ctx.signal));
  await world.attached({
    plugins: [withTool({ run })],
    agent: ({ pluginTools }) => pluginTools[0].run({}),
  });
  owner.send("go");
  await waitFor(() => signal, "the tool's start");
  await owner.ask("/stop", "Stopped");
  expect(signal.aborted).toBe(true);
});

it("gives a command the session of the user's turns, and the next one after /new", async () => {
  const run = (_, { origin }) => `${origin.user_id} ${origin.session_id}`;
  await world.attached({
    plugins: [plugin({ commands: { whose: { description: "Whose", run } } })],
    agent: ({ turn }) => run("", turn),
  });
  const first = (await owner.ask("hi")).text;
  expect((await owner.ask("/whose")).text).toBe(first);
  await owner.ask("/new");
  const second = (await owner.ask("/whose")).text;
  expect(second).not.toBe(first);
  expect((await owner.ask("hi")).text).toBe(second);
});

it("names a turn's caller", async () => {
  const callers = [];
  const post_llm_call = {
    reads: ["caller.user_name"],
    handle: ({ caller }) => void callers.push(caller),
  };
  const { host } = await world.attached({ plugins: [plugin({ hooks: { post_llm_call } })] });
  await owner.ask("hi");
  await host.flush();
  expect(callers).toEqual([{ user_name: users.owner.first_name }]);
});

it("tells an owner who is given by id alone of a problem", async () => {
  const noisy = plugin({ start: (ctx) => ctx.notice("odd", "Something is odd.") });
  await world.attached({ plugins: [noisy], owners: [users.friend.id] });
  await waitFor(
    () => world.telegram.messages.some(({ text }) => text?.includes("Something is odd")),
    "the notice",
  );
  expect(world.telegram.dm(users.friend).botMessages).toHaveLength(1);
  expect(owner.botMessages).toEqual([]);
});

it("refuses a message whose start arrived, so that nobody repeats it", async () => {
  const text = `${"first ".repeat(600)}\n\n${"second ".repeat(500)}`;
  const run = (_, ctx) =>
    ctx
      .send({ to: { platform: "telegram" }, text })
      .catch(({ code, message }) => `${code}: ${message}`);
  await world.attached({
    plugins: [plugin({ needs: ["send"], commands: { long: { description: "Long", run } } })],
  });
  const when = (params) => params.text.startsWith("second");
  world.telegram.fail("sendMessage", 403, { when });
  await owner.ask("/long", "refused: only its start was sent");
  expect(owner.botMessages.map((each) => each.text.slice(0, 5))).toEqual(["first", "refus"]);
});

it("has answered the updates that it took once flush resolves", async () => {
  let asked = false;
  const agent = () =>
    new Promise((resolve) => {
      asked = true;
      setTimeout(resolve, 200, "Late.");
    });
  const { host } = await world.attached({ agent });
  owner.send("go");
  await waitFor(() => asked, "the turn");
  expect(await host.flush()).toBe(true);
  expect(owner.botMessages).toMatchObject([{ text: "Late." }]);
});
