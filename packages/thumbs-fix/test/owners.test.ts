import { existsSync } from "node:fs";
import { PluginError } from "@hermes/plugin-sdk";
import { describe, expect, it } from "vitest";
import {
  Chat,
  CLOCK,
  FIXED,
  MONDAY,
  PLAN,
  readSkill,
  setUp,
  skillPath,
  writeSkill,
} from "./support/chat.ts";
import { HermesSkills } from "./support/hermes-skills.ts";

const TERMINAL = { origin: { platform: "cli" } };

function sharedHome(options = {}) {
  const { host, chat } = setUp({ owners: [{ platform: "telegram", user_id: "1001" }], ...options });
  return { host, owner: chat, guest: new Chat(host, { user_id: "1002" }) };
}

describe("a guest's approval", () => {
  it("goes to an owner, whose 👍 writes the skill, and the guest hears of it", async () => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    expect(await guest.feedback("approve")).toContain("is waiting for an owner");
    expect(readSkill(host)).toBe(PLAN);
    await host.restart();
    await owner.react(owner.lastId, "👍");
    expect(readSkill(host)).toBe(FIXED);
    expect({ guest: guest.texts.slice(2), owner: owner.texts }).toMatchSnapshot();
    await guest.ask();
    expect([guest.context, host.problems]).toEqual([expect.stringContaining('"plan"'), []]);
  });

  it.each([
    ["approve", FIXED, "approved and applied"],
    ["reject", PLAN, "was rejected"],
  ])("is settled by the owner's %s", async (verb, skill, outcome) => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    expect(await owner.feedback()).toBe("Repair 1 in `telegram:1002`: `plan`, awaiting-owner");
    await owner.feedback(verb);
    expect([readSkill(host), guest.last]).toEqual([skill, expect.stringContaining(outcome)]);
  });

  it("is rejected by the owner's 👎, and fails if the skill has changed", async () => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    await owner.react(owner.lastId, "👎");
    expect(guest.last).toContain("repair 1 was rejected");
    await guest.repair(CLOCK);
    writeSkill(host, FIXED);
    await owner.react(owner.lastId, "👍");
    expect([readSkill(host), guest.last]).toEqual([FIXED, expect.stringContaining("not applied")]);
  });

  it("cannot be swapped for a diff that the owner has not seen", async () => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    const seen = owner.lastId;
    host.answerWith({ edits: [CLOCK] });
    await guest.feedback("retry 1");
    await owner.react(seen, "👍");
    expect(owner.last).toContain("changed nothing");
    expect(await host.command("/feedback approve 1", TERMINAL)).toContain("has not reached you");
    expect(await owner.feedback("approve 1")).toMatch(/has not reached you[\s\S]*24-hour/);
    expect(readSkill(host)).toBe(PLAN);
    await owner.feedback("approve 1");
    expect(readSkill(host)).toBe(PLAN.replace("12", "24"));
  });

  it("is not given by the guest's 👍 on a message with the id of the owner's diff", async () => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    expect(await guest.feedback("show")).toContain("on Monday");
    await guest.react(owner.lastId, "👍");
    expect([readSkill(host), owner.texts.length]).toEqual([PLAN, 1]);
  });

  it("is refused where nobody is an owner, with the way to name one", async () => {
    const { host, guest } = sharedHome({ owners: [] });
    await guest.repair(MONDAY);
    expect([readSkill(host), guest.last]).toEqual([PLAN, expect.stringContaining("owners option")]);
  });

  it("says so when the diff cannot reach the owner, who can still ask for it", async () => {
    const texts: string[] = [];
    const send = async ({ to, text }) => {
      if (to.chat_id === "1001") throw new PluginError("refused", "the bot is blocked");
      texts.push(text);
      return { message_ids: [host.nextMessageId()] };
    };
    const { host, guest } = sharedHome({ services: { send } });
    await guest.propose(MONDAY);
    await guest.feedback("approve");
    expect(texts.at(-1)).toContain("did not reach the owner");
    expect(await host.command("/feedback approve 1", TERMINAL)).toContain("has not reached you");
    await host.command("/feedback approve 1", TERMINAL);
    expect([readSkill(host), texts.at(-1)]).toEqual([FIXED, expect.stringContaining("applied")]);
  });

  it("is followed through a staged write, which only the owner is told how to release", async () => {
    const skills = Object.assign(new HermesSkills(), { staging: true });
    const { host, owner, guest } = sharedHome({ services: { skills: skills.service } });
    skills.home = host.home;
    await guest.repair(MONDAY);
    await owner.react(owner.lastId, "👍");
    expect(await guest.feedback("approve")).not.toContain("p1");
    await skills.approve();
    await host.emit("on_skill_lifecycle", { action: "patched" });
    expect([owner.last, guest.last]).toEqual([
      expect.stringContaining("Applied repair 1"),
      expect.stringContaining("approved and applied"),
    ]);
  });

  it("goes to the owner's own chat from a group whose reactions name nobody", async () => {
    const { host, owner } = sharedHome();
    const group = { chat_id: "-500", chat_type: "group" };
    const guest = new Chat(host, { ...group, user_id: "1002" });
    await guest.ask();
    host.answerWith({ edits: [MONDAY] });
    await guest.feedback("bad Monday");
    await new Chat(host, group).react(guest.lastId, "👍");
    await guest.feedback("approve");
    expect(readSkill(host)).toBe(PLAN);
    await owner.react(owner.lastId, "👍");
    expect([readSkill(host), guest.last]).toEqual([FIXED, expect.stringContaining("applied")]);
  });
});

describe("rights", () => {
  it("let an owner see and undo a guest's repair, but not list it in a group", async () => {
    const { host, owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    await owner.react(owner.lastId, "👍");
    expect(await owner.feedback("history")).toContain(
      "Repair 1 in `telegram:1002`: `plan`, applied",
    );
    const inGroup = new Chat(host, { chat_id: "-500", chat_type: "group" });
    expect(await inGroup.feedback("history")).toContain("no repairs here");
    await owner.feedback("undo");
    expect([readSkill(host), guest.last]).toEqual([PLAN, expect.stringContaining("was undone")]);
  });

  it("keep a guest's request from the owner's try", async () => {
    const { owner, guest } = sharedHome();
    await guest.repair(MONDAY);
    expect(await owner.feedback("try")).toContain("I do not have the request");
  });

  it("keep a guest from undoing, creating a skill, or seeing others' repairs", async () => {
    const skills = new HermesSkills({ "pack:plan": PLAN });
    const { host, owner, guest } = sharedHome({ services: { skills: skills.service } });
    skills.home = host.home;
    await guest.repair(MONDAY);
    await owner.feedback("approve");
    await owner.propose(CLOCK);
    await guest.react(await guest.ask("go", ["pack:plan"]), "👎");
    for (const command of ["undo", "undo 1 force", "demo", "copy"])
      expect(await guest.feedback(command)).toMatch(/you cannot .* Only an owner/);
    for (const command of ["show 2", "approve 2", "reject 2", "retry 2"])
      expect(await guest.feedback(command)).toContain("no repair 2");
    const created = ["weekly-report", "my-plan"].filter((name) =>
      existsSync(skillPath(host, name)),
    );
    expect([readSkill(host), created, host.problems]).toEqual([FIXED, [], []]);
  });

  it.each([1003, "1003", "telegram:1003"])("go to the approver %j too", async (id) => {
    const settings = { "thumbs-fix": { approvers: [id, "discord:1002"] } };
    const { host, owner, guest } = sharedHome({ settings });
    const approver = new Chat(host, { user_id: "1003" });
    await approver.repair(CLOCK);
    expect([readSkill(host), owner.texts]).toEqual([PLAN.replace("12", "24"), []]);
    await approver.feedback("undo");
    await guest.repair(MONDAY);
    expect(await approver.feedback("show 2")).toContain("on Monday");
    expect(await approver.feedback("approve 2")).toContain("Applied repair 2");
    await approver.feedback("undo 2");
    expect([readSkill(host), guest.last]).toEqual([PLAN, expect.stringContaining("was undone")]);
  });
});
