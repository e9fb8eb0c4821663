import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { damaged } from "../../../tests/mocks/damage.ts";
import {
  Chat,
  CLOCK,
  FIXED,
  MONDAY,
  PLAN,
  readSkill,
  setUp,
  stored,
  writeSkill,
} from "./support/chat.ts";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

describe("/feedback", () => {
  it("lists the options, and does nothing when several repairs could be meant", async () => {
    const { host, chat } = setUp();
    expect(await chat.feedback("constructor")).toContain("/feedback history [skill]");
    await chat.propose(MONDAY);
    await chat.propose(CLOCK);
    expect(await chat.feedback("approve")).toMatch(/Say which one.*\nRepair 1.*\nRepair 2/);
    expect(await chat.feedback("approve yes please")).toContain("nothing to approve");
    expect(readSkill(host)).toBe(PLAN);
    await chat.feedback("Reject #2");
    expect(await chat.feedback("approve `PLAN`")).toContain("Applied repair 1");
    expect(await chat.feedback("show 1")).toContain("+1. Start the week on Monday.");
  });

  it("keeps to the calling chat, while a terminal sees all and must give an id", async () => {
    const { host, chat } = setUp();
    await chat.propose(MONDAY);
    const other = new Chat(host, { user_id: "1002" });
    expect(await other.feedback("approve 1")).toContain("no repair 1");
    expect(await host.command("/feedback approve 1", { format: "chat" })).toContain("no repair 1");
    expect(await host.command("/feedback approve")).toContain("Repair 1 in `telegram:1001`");
    host.answerWith({ edits: [CLOCK] });
    expect(await host.command("/feedback retry 1")).toContain("\n+3. Write times on the 24-hour");
    expect(await chat.feedback("approve")).toContain("has not reached you");
    expect(readSkill(host)).toBe(PLAN);
    expect(await host.command("/feedback approve 1")).toContain("Applied");
  });

  it("show in a terminal leaves the chat's diff open to a thumbs-up", async () => {
    const { host, chat } = setUp();
    const diff = await chat.propose(MONDAY);
    expect(await host.command("/feedback show 1")).toContain("on Monday");
    await chat.react(diff, "👍");
    expect(readSkill(host)).toContain("on Monday");
  });

  it("shows no diff of one skill under the name of another", async () => {
    const { host, chat } = setUp();
    writeSkill(host, PLAN.replace("name: plan", "name: other"), "other");
    await chat.propose(MONDAY);
    host.answerWith({ edits: [] });
    await chat.feedback("skill other");
    expect(await chat.feedback("show 1")).toContain("nothing to show");
  });

  it("try answers the failed request with the edited skill, and stores neither", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask("plan my private week"), "👎");
    host.answerWith({ edits: [MONDAY] }, "Monday: swim", "Sunday: swim", "yes", "no", "Again");
    await chat.say("wrong day");
    expect(host.modelRequests).toHaveLength(1);
    expect(await chat.feedback("try")).toContain("Monday: swim");
    expect(host.modelRequests[1].input).toMatch(/week on Monday[\s\S]*plan my private week/);
    await host.restart();
    expect(stored(host)).not.toMatch(/private week|swim/);
    expect(await chat.feedback("try")).toContain("only ever held in memory");
    expect(await chat.feedback("try 1 plan it")).toContain("Again");
    expect(readSkill(host)).toBe(PLAN);
  });

  it("try leaves out the old skill text that a slash command wraps around the request", async () => {
    const { host, chat } = setUp();
    await chat.ask(
      `[IMPORTANT: The user has invoked the "plan" skill, indicating…]\n${PLAN}\nThe user has provided the following instruction alongside the skill invocation: for two`,
      [],
    );
    host.answerWith({ edits: [MONDAY] }, "ok");
    await chat.feedback("bad wrong day");
    await chat.feedback("try");
    expect(host.modelRequests[1].input).toContain("for two");
    expect(host.modelRequests[1].input).not.toContain("Sunday");
  });

  it.each([
    ["a session for a chat", { platform: "pi", chat_id: "session-1" }],
    ["no chat at all", {}],
  ])("bad works without reactions or sending, with %s", async (_, origin) => {
    const { host } = setUp({
      services: { send: undefined },
      hooks: ["pre_llm_call", "post_tool_call"],
      origin,
    });
    writeSkill(host, PLAN, "notes");
    expect(await host.command("/feedback bad")).toContain("no reply here yet");
    await host.decide("pre_llm_call", { session_id: "s", user_message: "go" });
    for (const name of ["notes", "plan"])
      await host.emit("post_tool_call", {
        session_id: "s",
        tool_name: "skill_view",
        args: { name },
      });
    expect(await host.command("/feedback bad")).toContain("Use /feedback skill with");
    expect(await host.command("/feedback skill 2")).toContain("Answer with /feedback bad");
    host.answerWith({ edits: [MONDAY] });
    expect(await host.command("/feedback bad Monday")).toContain("\n+1. Start the week on Monday.");
    await host.command("/feedback approve");
    expect(readSkill(host)).toBe(FIXED);
    expect(await host.decide("pre_llm_call", { session_id: "s" })).toEqual({
      context: expect.any(String),
    });
    writeSkill(host, PLAN);
    expect(await host.command("/feedback")).toContain("removed the fix");
    expect(await host.command("/feedback approve")).toMatch(/has not reached you[\s\S]*\+1\./);
    expect(await host.command("/feedback approve")).toBe(
      "Applied repair 2 to `plan`. To take it back: /feedback undo 2",
    );
    expect(host.problems).toEqual([]);
  });

  it("demo never overwrites", async () => {
    const { host, chat } = setUp();
    writeSkill(host, "mine", "weekly-report");
    expect(await chat.feedback("demo")).toContain("exists already");
    expect(readSkill(host, "weekly-report")).toBe("mine");
  });

  it("leaves a damaged record as it is, and lets messages through", async () => {
    const { host, chat } = setUp();
    await chat.react(await chat.ask(), "👎");
    const file = join(host.dataDir("thumbs-fix"), "repairs.json");
    writeFileSync(file, "{");
    expect(await chat.say("hello")).toBe(false);
    expect(await chat.feedback()).toContain("repairs.json is damaged");
    expect(readFileSync(file, "utf8")).toBe("{");
  });
});

it("the demo script shows a wrong, a corrected and a restored report", () => {
  const output = execFileSync(process.execPath, [here("../demo/run.mjs")], { encoding: "utf8" });
  expect(output).toContain("The model is scripted");
  expect(output.match(/[\d/]+(?=: 14 orders)/g)).toEqual([
    "03/02/2026",
    "02/03/2026",
    "03/02/2026",
  ]);
});

describe("the Python plugin's data", () => {
  const OLD_FOLDER = "agent-plugin-thumbs-fix-92c6ac2a";

  async function imported(folder = OLD_FOLDER, alter = (_: string) => {}) {
    const { host, chat } = setUp({}, null);
    await host.dispatcher.idle();
    cpSync(here("fixtures/python/skills"), join(host.home, "skills"), { recursive: true });
    cpSync(here(`fixtures/python/plugin-data/${OLD_FOLDER}`), host.dataDir(folder), {
      recursive: true,
    });
    alter(host.dataDir(folder));
    await host.restart();
    return { host, chat, state: join(host.dataDir(folder), "state.json") };
  }

  const rewrite = (change: (text: string) => string) => (folder: string) =>
    writeFileSync(
      join(folder, "state.json"),
      change(readFileSync(join(folder, "state.json"), "utf8")),
    );
  const backup = readFileSync(
    here(`fixtures/python/plugin-data/${OLD_FOLDER}/backups/1-SKILL.md`),
    "utf8",
  );

  it.each([OLD_FOLDER, "thumbs-fix"])(
    "is imported once from %s, left alone, and undoable",
    async (folder) => {
      const { host, chat, state } = await imported(
        folder,
        rewrite((text) => `\ufeff${text}`),
      );
      const before = readFileSync(state, "utf8");
      await host.restart();
      expect((await chat.feedback("history")).match(/^Repair.*/gm)).toEqual([
        "Repair 3: `weekly-plan`, awaiting-approval (imported)",
        "Repair 2: `weekly-plan`, rejected (imported)",
        "Repair 1: `weekly-plan`, applied (imported)",
      ]);
      expect(chat.texts).toEqual([]);
      await chat.react("122", "👍");
      await chat.feedback("undo 1");
      expect(readSkill(host, "weekly-plan")).toBe(
        backup.replace("12-hour clock", "24-hour clock (14:30)"),
      );
      await chat.feedback("undo");
      expect([readSkill(host, "weekly-plan"), readFileSync(state, "utf8")]).toEqual([
        backup,
        before,
      ]);
      expect(host.problems).toEqual([]);
    },
  );

  it("is imported or reported, and left alone, however it is damaged", async () => {
    const clean = readFileSync(
      here(`fixtures/python/plugin-data/${OLD_FOLDER}/state.json`),
      "utf8",
    );
    for (const text of fc.sample(damaged(clean), { seed: 1, numRuns: 25 })) {
      const { host, chat, state } = await imported(
        OLD_FOLDER,
        rewrite(() => text),
      );
      const isWhole = (await chat.feedback("history")).match(/^Repair.*imported/gm)?.length === 3;
      const isReported = (await chat.feedback()).includes("was not fully imported");
      const hasThree = () => JSON.parse(text).repairs?.items?.length === 3;
      expect(isWhole || isReported || !hasThree(), text).toBe(true);
      expect([readFileSync(state, "utf8"), host.problems]).toEqual([text, []]);
    }
  });

  it("can be undone without its backup", async () => {
    const { host, chat } = await imported(OLD_FOLDER, (folder) =>
      rmSync(join(folder, "backups"), { recursive: true }),
    );
    await chat.feedback("undo");
    expect(readSkill(host, "weekly-plan")).toBe(backup);
  });

  it.each([
    ["it is not JSON", (text: string) => text.slice(0, 500)],
    ["over 10 MB", (text: string) => text + " ".repeat(11 * 1024 * 1024)],
    ["1 of its repairs", (text: string) => text.replace('"rejected"', "7")],
  ])("is reported when %s", async (fault, change) => {
    const { chat } = await imported(OLD_FOLDER, rewrite(change));
    expect(await chat.feedback()).toContain(fault);
  });
});
