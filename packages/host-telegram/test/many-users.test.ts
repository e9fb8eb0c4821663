import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { definePlugin } from "@hermes/plugin-sdk";
import { afterEach, beforeEach, expect, it } from "vitest";
import { users } from "../../../tests/mocks/index.ts";
import usageLedger from "../../usage-ledger/src/index.ts";
import { startWorld } from "./support.ts";

let world;

beforeEach(async () => {
  world = await startWorld();
});
afterEach(() => world.dispose());

it("blocks the calls of twelve people who share a slow guard, and starts each session once", async () => {
  const people = Array.from({ length: 12 }, (_, index) => ({ ...users.friend, id: 2000 + index }));
  const decide = () => sleep(400, { action: "block", message: "No." });
  const guard = definePlugin({
    name: "guard",
    description: "Blocks",
    decisions: { pre_tool_call: { reads: [], decide } },
  });
  const { host } = await world.attached({
    allow: people.map(({ id }) => id),
    plugins: [guard, world.recorder],
    agent: ({ turn }) => turn.tool("act", {}, () => "It ran.").catch(({ message }) => message),
  });
  for (const text of ["first", "second"]) {
    const replies = await Promise.all(people.map((person) => world.telegram.dm(person).ask(text)));
    expect(replies.map((reply) => reply.text)).toEqual(Array(12).fill("No."));
  }
  await host.flush();
  expect(world.seen("on_session_start")).toHaveLength(12);
});

it("shows each person in a group the spending of their own session", async () => {
  await world.assistant({ plugins: [usageLedger] });
  const [alice, bob] = [users.owner, users.friend].map((user) => world.telegram.group({ user }));
  for (const [chat, promptTokens] of [
    [alice, 111],
    [bob, 777],
  ]) {
    world.model.when("hi", { text: `Hello ${promptTokens}.`, usage: { promptTokens } });
    await chat.ask("hi", `Hello ${promptTokens}.`);
  }
  const { text } = await alice.ask("/spend session wide", "Model spend");
  expect(text).toContain("111");
  expect(text).not.toMatch(/777|888/);
});

it("answers where nothing can be stored, tells the owner, and warns of its journal once", async () => {
  writeFileSync(join(world.home, "plugin-data"), "not a folder");
  const { host } = await world.assistant({ plugins: [usageLedger], owners: [users.owner.id] });
  writeFileSync(join(world.home, "telegram"), "not a folder");
  world.model.when("hi", { text: "Hello." });
  for (const _ of [1, 2]) await world.telegram.dm(users.friend).ask("hi", "Hello.");
  await host.flush();
  expect(world.telegram.dm().botMessages).toMatchObject([
    { text: expect.stringContaining("Rows are waiting in memory") },
  ]);
  expect(world.logs.filter((line) => line.includes("may repeat an update"))).toHaveLength(1);
});
