import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Chat, readSkill, setUp } from "./support/chat.ts";
import { HermesSkills } from "./support/hermes-skills.ts";

const FIXTURE = new URL("fixtures/released/", import.meta.url);
const OWNERS = [{ platform: "telegram", user_id: "1001" }];

async function releasedHome(alter = (_home: string) => {}) {
  const skills = new HermesSkills();
  const { host, chat } = setUp({ owners: OWNERS, services: { skills: skills.service } }, null);
  await host.dispatcher.idle();
  skills.home = host.home;
  skills.pending.set("p1", async () => {});
  cpSync(FIXTURE, host.home, { recursive: true });
  alter(host.home);
  while (Number(host.nextMessageId()) < 200);
  await host.restart();
  return { host, owner: chat };
}

const repairsFile = (home: string) => join(home, "plugin-data/thumbs-fix/repairs.json");
const read = (file: string | URL) => JSON.parse(readFileSync(file, "utf8"));

it("opens a repair in every state, and keeps every field when it writes them again", async () => {
  const { host, owner } = await releasedHome();
  await owner.propose();
  const released = read(new URL("plugin-data/thumbs-fix/repairs.json", FIXTURE)).data.repairs;
  const { version, data } = read(repairsFile(host.home));
  expect(new Set(released.map(({ state }) => state)).size).toBe(10);
  // The applied repair's path follows the home, which has moved.
  const withoutPath = (repairs) => repairs.map((each) => ({ ...each, path: undefined }));
  expect([version, withoutPath(data.repairs.slice(0, -1))]).toEqual([2, withoutPath(released)]);
  expect(host.problems).toEqual([]);
});

it("lets the owner undo what a guest applied", async () => {
  const { host, owner } = await releasedHome();
  const applied = readSkill(host);
  expect(await owner.feedback("undo 1")).toContain("Undid repair 1");
  expect([applied.includes("Monday"), readSkill(host)]).toEqual([
    true,
    applied.replace("Monday", "Sunday"),
  ]);
});

it("takes a 👍 on a diff, and an answer to a question, that were sent before the update", async () => {
  const { host, owner } = await releasedHome();
  await new Chat(host, { user_id: "1002" }).react("156", "👍");
  await owner.react(owner.lastId, "👍");
  expect(readSkill(host, "notes")).toContain("24-hour");
  host.answerWith({ edits: [] });
  expect(await new Chat(host, { user_id: "1003" }).say("too long")).toBe(true);
});

it.each(["nothing", "reaction-feedback"])(
  "knows the skills of earlier turns, with %s purged",
  async (plugin) => {
    const { host } = await releasedHome((home) =>
      rmSync(join(home, "plugin-data", plugin), { recursive: true, force: true }),
    );
    const chat = new Chat(host, { user_id: "1005" });
    await chat.react("164", "👎");
    expect(chat.last).toContain("That reply used the skill `notes`");
  },
);

it("keeps a repair that lacks what its state requires, as failed", async () => {
  const { owner } = await releasedHome((home) => {
    const book = read(repairsFile(home));
    book.data.repairs[8].after = undefined;
    writeFileSync(repairsFile(home), JSON.stringify(book));
  });
  expect(await owner.feedback("history notes")).toContain("failed, its record was incomplete");
});
