import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Chat, FIXED, MONDAY, PLAN, readSkill, setUp } from "./support/chat.ts";

const WISH = "Never use emoji with me";
const GROUP = { chat_id: "-500", chat_type: "group" };

function sharedHome() {
  const { host, chat } = setUp({ owners: [{ platform: "telegram", user_id: "1001" }] });
  return { host, owner: chat, guest: new Chat(host, { user_id: "1002" }) };
}

async function contextOf(chat: Chat) {
  await chat.ask("hello", []);
  return chat.context;
}

it("is offered when an earlier turn's skill is not at fault, and reaches its user alone", async () => {
  const { host, owner, guest } = sharedHome();
  await guest.ask();
  await guest.react(await guest.ask("thanks", []), "👎");
  host.answerWith({ edits: [] });
  await guest.say(WISH);
  expect(guest.last).toMatch(/standing preference\?\n\n`Never use emoji with me`/);
  expect(await contextOf(guest)).toBeUndefined();
  await guest.react(guest.lastId, "👍");
  await host.restart();

  const inGroup = new Chat(host, { ...GROUP, user_id: "1002" });
  for (const chat of [guest, guest, inGroup]) expect(await contextOf(chat)).toContain(WISH);
  const namesake = new Chat(host, { platform: "discord", user_id: "1002" });
  for (const chat of [owner, new Chat(host, GROUP), namesake])
    expect(await contextOf(chat)).toBeUndefined();
  expect(await host.decide("pre_llm_call", { session_id: "c", platform: "cron" })).toBeUndefined();
  expect([owner.texts, readSkill(host), host.problems]).toEqual([[], PLAN, []]);

  expect(await guest.feedback("history")).toContain(`the preference \`${WISH}\`, applied`);
  expect(await inGroup.feedback("prefer")).not.toContain(WISH);
  expect(await inGroup.feedback("undo 1")).toContain("Undid repair 1");
  expect(await contextOf(guest)).toContain("withdrawn");
  expect(await contextOf(guest)).toBeUndefined();
});

it("gives way to a diff when its user says that the skill is at fault after all", async () => {
  const { host, chat } = setUp();
  await chat.ask();
  host.answerWith({ edits: [] }, { edits: [MONDAY] });
  await chat.feedback("bad Always begin on Monday");
  expect(chat.last).toContain("/feedback retry 1");
  await chat.feedback("retry 1 it says Sunday");
  await chat.feedback("approve");
  expect([readSkill(host), await chat.feedback("prefer")]).toEqual([
    FIXED,
    expect.stringContaining("no standing preference"),
  ]);
});

it("is named as the other way when a lasting wish gets a diff", async () => {
  const { host, guest } = sharedHome();
  await guest.ask();
  host.answerWith({ edits: [{ old_string: "errands.", new_string: "errands. Use no emoji." }] });
  await guest.feedback(`bad ${WISH}`);
  expect(guest.last).toMatch(/Adds `Use no emoji.`.*send \/feedback prefer/s);
});

it("is asked for when no skill was used, without a model call, until it is short enough", async () => {
  const { host, guest } = sharedHome();
  await guest.react(await guest.ask("hello", []), "👎");
  expect(await guest.say("long ".repeat(60))).toBe(true);
  expect(guest.last).toContain("up to 200");
  await guest.say("Answer in Spanish");
  await guest.feedback("approve");
  expect([await contextOf(guest), host.modelRequests]).toEqual([
    expect.stringMatching(/\n- Answer in Spanish$/),
    [],
  ]);
});

it("is kept by its user alone, and undone by them or an owner", async () => {
  const { host, owner, guest } = sharedHome();
  await guest.ask("hello", []);
  await guest.feedback(`bad ${WISH}`);
  await owner.feedback("show 1");
  expect(await owner.feedback("approve 1")).toContain("only its user");
  await guest.react(guest.lastId, "👎");
  expect(await contextOf(guest)).toBeUndefined();
  await guest.feedback(`prefer ${WISH}`);
  expect(await new Chat(host, { user_id: "1003" }).feedback("undo 2")).toContain("no repair 2");
  await owner.feedback("undo 2");
  expect([guest.last, await contextOf(guest)]).toEqual([
    expect.stringContaining("An owner undid"),
    expect.not.stringContaining(WISH),
  ]);
});

it("is bounded, and outlasts any number of repairs", async () => {
  const { host, owner, guest } = sharedHome();
  for (const text of ["x".repeat(201), "hid\u202eden"])
    expect(await guest.feedback(`prefer ${text}`)).toContain("up to 200 visible");
  for (let count = 0; count < 10; count++) await guest.feedback(`prefer wish ${count}`);
  expect(await guest.feedback("prefer one more")).toContain("You have 10");
  await owner.repair(MONDAY);
  const file = join(host.dataDir("thumbs-fix"), "repairs.json");
  const { data, ...rest } = JSON.parse(readFileSync(file, "utf8"));
  for (let count = 0; count < 200; count++)
    data.repairs.push({ ...data.repairs[10], id: data.next_id++, fix: "replaced" });
  writeFileSync(file, JSON.stringify({ ...rest, data }));
  await owner.feedback("prefer mine");
  expect((await contextOf(guest))?.match(/wish \d/g)).toHaveLength(10);
});

it("of a terminal stays out of chats", async () => {
  const { host, owner } = sharedHome();
  const call = { origin: { platform: "cli" } };
  await host.command(`/feedback prefer ${WISH}`, call);
  const verdict = await host.decide("pre_llm_call", { session_id: "s", platform: "cli" }, call);
  expect([verdict?.context, await contextOf(owner)]).toEqual([
    expect.stringContaining(WISH),
    undefined,
  ]);
});
