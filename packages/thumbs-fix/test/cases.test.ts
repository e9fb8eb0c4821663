import { describe, expect, it } from "vitest";
import { grade } from "../src/6-cases/grade.ts";
import {
  Chat,
  CLOCK,
  edit,
  FIXED,
  MONDAY,
  PLAN,
  RATES,
  setUp,
  stored,
  writeLinked,
  writeSkill,
} from "./support/chat.ts";

/** A model that follows the skill it is given, and grades truly. */
function follows({ input, purpose }) {
  if (purpose === "grade an answer") return input.includes("begins on Monday") ? "Yes." : "No";
  return `Your week begins on ${/week on (\w+)/.exec(input)?.[1]}`;
}
const calls = (count: number) => Array(count).fill(follows);

async function withCase(check = "", options = {}) {
  const { host, chat: owner } = setUp({
    owners: [{ platform: "telegram", user_id: "1001" }],
    ...options,
  });
  const guest = new Chat(host, { user_id: "1002" });
  await guest.repair(MONDAY);
  await owner.feedback("approve");
  expect([guest.last, stored(host)]).toEqual([
    expect.stringContaining("stores your request: /feedback keep 1"),
    expect.not.stringContaining("plan my week"),
  ]);
  expect(await owner.feedback("keep 1")).toContain("only the user of repair 1");
  expect(await guest.feedback(`keep ${check}`)).toContain("Request: `plan my week`");
  await host.restart();
  const terminal = async (...argv: string[]) => {
    const lines: string[] = [];
    const print = (line: string) => void lines.push(line);
    const { signal } = new AbortController();
    const code = await host.dispatcher.cli("thumbs-fix", argv, {
      print,
      printError: print,
      signal,
    });
    return [code, lines.join("\n")] as const;
  };
  return { host, owner, guest, terminal };
}

it("try answers before and after, and says whose opinion each grade is", async () => {
  const { host, chat } = setUp();
  await chat.propose(MONDAY);
  host.answerWith(...calls(4));
  expect(await chat.feedback("try")).toMatch(
    /Before.*on Sunday.*fails, in the model's opinion.*After.*on Monday.*passes, in the model's opinion/s,
  );
});

it("offers the owner the check once after a rewrite, and runs it only when asked", async () => {
  const { host, owner, terminal } = await withCase();
  const offers = () => owner.texts.filter((text) => text.includes("/feedback check plan"));
  await owner.ask();
  expect(offers()).toEqual([]);
  writeSkill(host, PLAN);
  await host.emit("on_skill_lifecycle", { action: "edited", skill_name: "plan" });
  await host.restart();
  await owner.ask();
  expect([offers().length, host.modelRequests.length]).toEqual([1, 1]);

  host.answerWith(...calls(6));
  await owner.feedback("check plan");
  expect(owner.last).toMatch(/Case 1 of `plan` fails, in the model's opinion.*0 passed, 1 failed/s);
  expect((await terminal("check"))[0]).toBe(1);
  writeSkill(host, FIXED);
  expect(await terminal("check", "plan")).toEqual([0, expect.stringContaining("1 passed")]);
  expect(await terminal("check")).toEqual([1, expect.stringContaining("1 not checked")]);
  for (const argv of [["check", "plna"], ["chek"], []])
    expect((await terminal(...argv))[0]).toBe(2);
  await terminal("forget", "1");
  for (const command of ["cases", "check"])
    expect(await terminal(command)).toEqual([0, expect.stringContaining("No case is kept")]);
  expect(host.problems).toEqual([]);
});

describe("a new draft", () => {
  async function draft(host, chat: Chat, change: object, count: number) {
    await chat.react(await chat.ask(), "👎");
    host.answerWith({ edits: [change] }, ...calls(count));
    await chat.say("that was wrong");
    return chat.last;
  }

  it("says that it breaks a case, to the owner too, without another's request", async () => {
    const { host, owner } = await withCase("/Monday/");
    const other = new Chat(host, { user_id: "1003" });
    const shown = await draft(host, other, edit("on Monday", "on Friday"), 2);
    await other.feedback("approve");
    for (const text of [shown, owner.last])
      expect(text).toContain("breaks case 1: it fails, by its pattern");
    expect(shown).not.toContain("plan my week");
  });

  it("says nothing of a case that passes, and says when one could not run", async () => {
    const { host, owner } = await withCase("not /sunday/i");
    expect(await draft(host, owner, CLOCK, 1)).not.toMatch(/case/i);
    await owner.feedback("approve");
    await owner.ask();
    expect(owner.texts.join()).not.toContain("was rewritten");
    expect(await draft(host, owner, edit("five", "six"), 0)).toContain("could not be checked");
  });

  it("runs no case with check_drafts off", async () => {
    const settings = { "thumbs-fix": { check_drafts: false } };
    const { host, owner } = await withCase("", { settings });
    await draft(host, owner, CLOCK, 0);
    expect(host.modelRequests).toHaveLength(2);
  });
});

it("shows a case to its user and an owner, in private, and deletes it with its request", async () => {
  const { host, owner, guest } = await withCase();
  const inGroup = new Chat(host, { chat_id: "-500", chat_type: "group" });
  for (const chat of [new Chat(host, { user_id: "1003" }), inGroup]) {
    for (const command of ["cases", "check", "export"])
      expect(await chat.feedback(command)).toContain("No case is kept");
    expect(await chat.feedback("forget 1")).toContain("one of your cases");
  }
  for (const chat of [owner, guest]) expect(await chat.feedback("cases")).toContain("plan my week");
  expect(await guest.feedback("keep 1 /(/")).toContain("not valid");
  await guest.feedback("forget 1");
  expect(stored(host)).not.toContain("plan my week");
  expect(await guest.feedback("keep")).toContain("no longer have the request");
  expect(await guest.feedback("keep 1 /a|b/ request: plan it")).toContain(
    "`plan it`\nCheck: `/a|b/`",
  );
  expect(await owner.feedback("undo")).toContain("deleted its case");
  expect(stored(host)).not.toContain("plan it");
});

it("runs a case with the linked files that its turn opened", async () => {
  const { host, chat } = setUp();
  writeLinked(host, "Pay 0.30.");
  chat.opens = [RATES];
  await chat.repair({ ...edit("0.30", "0.45"), file_path: RATES });
  await chat.feedback("keep /0\\.45/");
  writeLinked(host, "Pay what you like.");
  host.answerWith(({ input }) => /Pay.*/.exec(input)?.[0]);
  await chat.feedback("check");
  expect(chat.texts.join()).toContain("was rewritten, and has kept cases");
  expect(chat.last).toMatch(/fails, by its pattern.*Pay what you like/s);
});

it("exports a promptfoo file in which nobody's text is a template", async () => {
  const { guest, terminal } = await withCase();
  await guest.feedback("keep 1 say {{ env.HOME }} request: {% raw %} {# x #}");
  const { tests } = JSON.parse((await terminal("export"))[1]);
  expect(tests).toEqual([
    {
      description: "Case 1",
      vars: { input: expect.stringContaining('{{ "{" }}% raw %} {{ "{" }}# x {{ "#" }}}') },
      assert: [{ type: "llm-rubric", value: expect.stringContaining('{{ "{" }}{ env.HOME }}') }],
    },
  ]);
  await guest.feedback("keep 1 not /Sunday/");
  expect(JSON.parse((await terminal("export", "plan"))[1]).tests[0].assert).toEqual([
    { type: "not-regex", value: "Sunday" },
  ]);
});

it("takes no grade from a muddled model or a pattern that never ends", async () => {
  const model = (reply: string) => ({ text: async () => reply });
  const words = { check: "be brief", answer: "ok" };
  expect(await grade(model("<think>no</think> **Yes**"), words, 1)).toMatchObject({ passed: true });
  await expect(grade(model("Nobody knows"), words, 1)).rejects.toThrow("neither yes nor no");
  const endless = { check: "/^(a+)+$/", answer: `${"a".repeat(60)}!` };
  await expect(grade(model(""), endless, 1)).rejects.toThrow("too slow");
});
