import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { describe, expect, it } from "vitest";
import { changeText } from "../src/3-approval/change-text.ts";
import {
  edit,
  FIXED,
  linkedPath,
  MONDAY,
  PLAN,
  RATES,
  readSkill,
  setUp,
  writeLinked,
} from "./support/chat.ts";
import { HermesSkills } from "./support/hermes-skills.ts";

const OLD = "\ufeff# Rates\r\n\r\nPay 0.30 for each mile.\r\nParking is free.";
const NEW = OLD.replace("0.30", "0.45");
const RATE = { ...edit("0.30", "0.45"), file_path: RATES };

function withRates() {
  const skills = new HermesSkills();
  const { host, chat } = setUp({ services: { skills: skills.service } });
  skills.home = host.home;
  writeLinked(host, OLD);
  chat.opens = [RATES];
  const files = () => [readSkill(host), readFileSync(linkedPath(host), "utf8")];
  return { host, chat, skills, files };
}

it("shows the model the text files that the turn opened, and no others", async () => {
  const { host, chat } = withRates();
  writeLinked(host, "never opened", "references/other.md");
  writeLinked(host, "a\0picture", "assets/logo.png");
  writeFileSync(join(host.home, "private.md"), "not the skill's");
  symlinkSync(join(host.home, "private.md"), linkedPath(host, "references/link.md"));
  chat.opens = [`./${RATES}`, "assets/logo.png", "references/link.md", "../../private.md"];
  await chat.propose({ ...edit("not the", "the"), file_path: "references/link.md" });
  const [{ input }] = host.modelRequests;
  expect(input).toContain("Pay 0.30");
  expect(input).not.toMatch(/never opened|picture|not the skill's/);
  expect(chat.last).toContain("wrong-file");
});

it("applies and undoes two files byte for byte, across restarts", async () => {
  const { host, chat, files } = withRates();
  const diff = await chat.propose(MONDAY, RATE);
  expect(chat.last).toMatch(
    /`0.30 → 0.45`[\s\S]*b\/plan\/SKILL.md[\s\S]*b\/plan\/references\/rates/,
  );
  await host.restart();
  await chat.react(diff, "👍");
  expect(files()).toEqual([FIXED, NEW]);
  await chat.propose(edit("five", "six"));
  await host.restart();
  await chat.feedback("undo");
  expect([files(), host.problems]).toEqual([[PLAN, OLD], []]);
});

it("offers a linked file's fix again when a later edit removes it", async () => {
  const { host, chat, files } = withRates();
  await chat.repair(RATE);
  writeLinked(host, `${OLD}!`);
  await chat.ask();
  await chat.react(chat.lastId, "👍");
  expect(files()).toEqual([PLAN, `${NEW}!`]);
});

describe("all files or none", () => {
  it("when one has changed since the diff, or since the repair", async () => {
    const { host, chat, files } = withRates();
    const diff = await chat.propose(MONDAY, RATE);
    writeLinked(host, `${OLD}!`);
    await chat.react(diff, "👍");
    expect(files()).toEqual([PLAN, `${OLD}!`]);
    await chat.repair(MONDAY, RATE);
    writeLinked(host, "Rewritten.");
    expect(await chat.feedback("undo 2")).toContain("Nothing was changed");
    expect(files()).toEqual([FIXED, "Rewritten."]);
    await chat.feedback("undo 2 force");
    expect(files()).toEqual([PLAN, `${OLD}!`]);
  });

  it.each(["refused", "timeout"] as const)("when the second write ends as %s", async (code) => {
    const { chat, skills, files } = withRates();
    skills.beforeFileWrite = () => {
      throw new PluginError(code, "no");
    };
    await chat.repair(MONDAY, RATE);
    expect(files()).toEqual([PLAN, OLD]);
  });

  it("when the host writes something else into the second", async () => {
    const { chat, skills, files } = withRates();
    skills.distort = (content) => content.replace("free", "dear");
    await chat.repair(MONDAY, RATE);
    expect(files()).toEqual([PLAN, OLD]);
  });

  it.each([
    ["approve", [FIXED, OLD], [PLAN, OLD], [FIXED, NEW]],
    ["undo", [PLAN, NEW], [FIXED, NEW], [PLAN, OLD]],
  ])("after a kill between the two writes of %s", async (verb, half, before, after) => {
    const { host, chat, skills, files } = withRates();
    await (verb === "undo" ? chat.repair(MONDAY, RATE) : chat.propose(MONDAY, RATE));
    const kept = ["skills", "plugin-data/thumbs-fix/repairs.json"];
    const copy = (from: string, to: string) => {
      for (const each of kept) {
        rmSync(join(to, each), { recursive: true, force: true });
        cpSync(join(from, each), join(to, each), { recursive: true });
      }
    };
    skills.beforeFileWrite = () => copy(host.home, join(host.home, "killed"));
    await chat.feedback(verb);
    skills.beforeFileWrite = () => {};
    copy(join(host.home, "killed"), host.home);
    expect(files()).toEqual(half);
    await host.restart();
    expect([files(), chat.last]).toEqual([before, expect.stringContaining("which I put back")]);
    await chat.feedback(`${verb} 1`);
    expect(files()).toEqual(after);
  });

  it.each([
    ["approved", "approved", [FIXED, NEW], "applied"],
    ["approved", "rejected", [PLAN, OLD], "rejected"],
    ["rejected", "approved", [PLAN, OLD], "rejected"],
  ])("when staged writes are %s and %s", async (first, second, wanted, state) => {
    const { chat, skills, files } = withRates();
    skills.staging = true;
    await chat.repair(MONDAY, RATE);
    expect(chat.last).toContain("`/skills approve p1` and `/skills approve p2`");
    for (const [id, verdict] of Object.entries({ p1: first, p2: second })) {
      if (verdict === "approved") await skills.approve(id);
      skills.pending.delete(id);
      await chat.ask();
    }
    expect([files(), await chat.feedback("history")]).toEqual([
      wanted,
      expect.stringContaining(`\`plan\`, ${state}`),
    ]);
  });
});

it.each([
  ["Give it in miles, rounded.", "Give it in kilometres, rounded.", "`miles → kilometres`"],
  ["Use MM/DD/YYYY.", "Use DD/MM/YYYY.", "`MM/DD/YYYY → DD/MM/YYYY`"],
  ["Open 9 to 5 daily", "Open 8 to 6 daily", "`9 to 5 → 8 to 6`"],
  ["Be brief.\n", "Be brief.\nUse no emoji.\n", "Adds `Use no emoji.`"],
  ["Be very brief.", "Be brief.", "Removes `very`"],
  ["Run `a` now", "Run `@b` now", expect.stringMatching(/^`[^`]+ → [^`]+`$/)],
  ["a b", "a\nb", ""],
])("leads the change from %j to %j with a few words", async (content, after, lead) => {
  expect((await changeText("plan", [{ content, after }])).lead).toEqual(lead);
});
