import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { describe, expect, it } from "vitest";
import { sha256 } from "../src/repair/snapshots.ts";
import { CLOCK, edit, FIXED, MONDAY, PLAN, readSkill, setUp, writeSkill } from "./support/chat.ts";
import { HermesSkills } from "./support/hermes-skills.ts";

function onHermes(content = PLAN, shipped = {}) {
  const skills = new HermesSkills(shipped);
  const made = setUp({ services: { skills: skills.service } }, content);
  skills.home = made.host.home;
  return { ...made, skills };
}

const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const keptFile = (message: string) =>
  readFileSync(/kept in `(.*?)`/.exec(message)?.[1] ?? "", "utf8");
const snapshots = (host) => join(host.dataDir("thumbs-fix"), "snapshots");

describe("applying", () => {
  it.each<[string, (text: string) => string]>([
    ["CRLF", crlf],
    ["a BOM", (text) => `\ufeff${text}`],
    ["no final newline", (text) => text.trimEnd()],
    ["mixed endings", (text) => text.replace("# Plan\n", "# Plan\r\n")],
    ["backslashes", (text) => text.replace("2. List", "2. C:\\temp $& List")],
  ])("keeps %s, through three edits and their undo", async (_, saved) => {
    const { host, chat } = onHermes(saved(PLAN));
    await chat.repair(
      edit("Sunday.\n2.", "Monday.\n   Always.\n2."),
      CLOCK,
      edit("errands", "chores"),
    );
    const wanted = PLAN.replace("Sunday.", "Monday.\n   Always.")
      .replace("12", "24")
      .replace("errands", "chores");
    expect(readSkill(host)).toBe(saved(wanted));
    await chat.feedback("undo");
    expect(readSkill(host)).toBe(saved(PLAN));
  });

  it("rolls back a write that differs from the diff, and keeps what was written", async () => {
    const { host, chat, skills } = onHermes();
    skills.distort = (content) => content.replace("five", "5");
    await chat.repair(MONDAY);
    expect(chat.last).toContain("rolled it back");
    expect([readSkill(host), keptFile(chat.last)]).toEqual([PLAN, FIXED.replace("five", "5")]);
  });

  it("puts back line endings that the host changed, whether it wrote or refused", async () => {
    const { host, chat, skills } = onHermes(crlf(PLAN));
    skills.distort = (content) => content.replaceAll("\r\n", "\r\r\n");
    await chat.repair(MONDAY);
    expect(readSkill(host)).toBe(crlf(FIXED));
    skills.distort = () => FIXED;
    skills.afterWrite = () => {
      throw new PluginError("refused", "the scan objects");
    };
    await chat.repair(CLOCK);
    expect([readSkill(host), chat.last]).toEqual([
      crlf(FIXED),
      expect.stringContaining("scan objects"),
    ]);
  });

  it("names a header that the host refuses before it calls the model, and keeps the answer", async () => {
    const { host, chat } = setUp({}, PLAN.replace(/description.*\n/, ""));
    await chat.propose(MONDAY);
    expect(chat.last).toMatch(/would refuse.*header of plan.*a description/);
    expect(host.modelRequests).toEqual([]);
    writeSkill(host, PLAN);
    await chat.feedback("retry");
    expect(chat.last).toContain("+1. Start the week on Monday.");
  });

  it("names a header that the host refuses only when it writes", async () => {
    const { chat, skills } = onHermes();
    skills.distort = () => {
      throw new PluginError("refused", "YAML frontmatter parse error");
    };
    await chat.repair(MONDAY);
    expect(chat.last).toMatch(/refuses its header.*SKILL\.md/);
  });

  it("finds out that a write went through although the host never confirmed it", async () => {
    const { host, chat, skills } = onHermes();
    skills.afterWrite = () => {
      throw new PluginError("timeout", "no answer");
    };
    await chat.repair(MONDAY);
    expect(chat.last).toContain("did not confirm");
    skills.afterWrite = () => {};
    expect(await chat.feedback("undo")).toContain("Undid");
    expect(readSkill(host)).toBe(PLAN);
  });

  it("offers a copy of a read-only skill before it asks anything", async () => {
    const shipped = PLAN.replace(/description.*/, "description: >\n  Long\n\n  text.\nversion: 2");
    const { host, chat } = onHermes(PLAN, { "pack:plan": shipped });
    await chat.react(await chat.ask("go", ["pack:plan"]), "👎");
    expect(chat.texts).toEqual([expect.stringContaining("read-only")]);
    await chat.feedback("copy");
    host.answerWith({ edits: [MONDAY] });
    await chat.say("Monday");
    await chat.feedback("approve");
    expect(readSkill(host, "my-plan")).toBe(
      FIXED.replace(
        /name.*\n.*/,
        'name: my-plan\ndescription: "Use instead of pack:plan"\nversion: 2',
      ),
    );
  });
});

describe("a staged write", () => {
  async function staged(content = PLAN) {
    const made = onHermes(content);
    made.skills.staging = true;
    await made.chat.repair(MONDAY);
    return made;
  }

  it("is followed to its approval, by the very next turn, and can be undone", async () => {
    const { host, chat, skills } = await staged();
    expect(chat.last).toContain("/skills approve p1");
    expect(await chat.feedback()).toContain("awaiting-approval, staged");
    await chat.feedback("approve");
    expect(skills.pending.size).toBe(1);
    await host.restart();
    writeSkill(host, `${PLAN}Meanwhile.\n`);
    await skills.approve();
    await chat.ask();
    expect([chat.last, chat.context]).toEqual([
      expect.stringContaining("Applied"),
      expect.any(String),
    ]);
    expect(await chat.feedback("undo")).toContain("is staged");
    await skills.approve();
    await host.emit("on_skill_lifecycle", { action: "patched", skill_name: "plan" });
    expect([chat.last, readSkill(host)]).toEqual([
      expect.stringContaining("Undid"),
      `${PLAN}Meanwhile.\n`,
    ]);
  });

  it("is followed to its rejection, which the host does not announce", async () => {
    const { host, chat, skills } = await staged();
    await chat.say("/skills reject p1");
    skills.pending.clear();
    await host.advance(1);
    expect(chat.last).toBe("The staged write for repair 1 was discarded. `plan` is unchanged.");
  });

  it("is still followed after the repair is rejected", async () => {
    const { chat, skills } = await staged();
    expect(await chat.feedback("reject")).toContain("/skills reject p1");
    await skills.approve();
    expect(await chat.feedback("history")).toContain("applied");
  });

  it("keeps an edit that was made just before the approval, and says that it was replaced", async () => {
    const { host, chat, skills } = await staged(crlf(PLAN));
    writeSkill(host, crlf(`${PLAN}Mine.\n`));
    await chat.say("/skills approve p1");
    await skills.approve();
    await host.advance(1);
    expect(chat.last).toContain("replaced a change");
    expect([readSkill(host), keptFile(chat.last)]).toEqual([crlf(FIXED), crlf(`${PLAN}Mine.\n`)]);
  });

  it("says so when the result is more than the diff, and gives the exact version", async () => {
    const { chat, skills } = await staged();
    skills.distort = (content) => content.replace("five", "5");
    await skills.approve();
    await chat.ask();
    expect(chat.last).toContain("changed in other ways too");
    expect(keptFile(chat.last)).toBe(FIXED);
  });

  it("warns once, and keeps a copy, when it could overwrite a newer edit", async () => {
    const { host, chat } = await staged(crlf(PLAN));
    writeSkill(host, crlf(`${PLAN}Mine.\n`));
    await chat.ask();
    await chat.ask();
    expect(chat.texts.filter((text) => text.includes("may overwrite"))).toHaveLength(1);
    expect(keptFile(chat.last)).toBe(crlf(`${PLAN}Mine.\n`));
  });
});

describe("undo", () => {
  it("goes by the order of applying, or by id, and keeps later edits", async () => {
    const { host, chat } = setUp();
    await chat.propose(MONDAY);
    await chat.repair(CLOCK);
    host.answerWith({ edits: [MONDAY] });
    await chat.feedback("retry 1");
    await chat.feedback("approve");
    await chat.repair(edit("five", "six"));
    writeSkill(host, readSkill(host).replace("Start the", "Begin the"));
    await chat.feedback("undo #3");
    expect(await chat.feedback("undo")).toContain("Undid repair 1");
    expect(readSkill(host)).toBe(PLAN.replace("Start", "Begin").replace("12", "24"));
    expect(await chat.feedback("undo 1")).toContain("is undone");
  });

  it("names the copy of an edit that crossed it", async () => {
    const { host, chat, skills } = onHermes();
    await chat.repair(MONDAY);
    skills.distort = (content) => `${content}Mine.\n`;
    expect([keptFile(await chat.feedback("undo")), readSkill(host)]).toEqual([
      `${PLAN}Mine.\n`,
      PLAN,
    ]);
  });

  it("leaves alone the same few words in a sentence that it never touched", async () => {
    const { host, chat } = onHermes();
    await chat.repair(CLOCK);
    const rewritten = `${PLAN.replace(/^3\. .*\n/m, "")}Support is a 24-hour service.\n`;
    writeSkill(host, rewritten);
    expect(await chat.feedback("undo 1")).toContain("Nothing was changed");
    expect(readSkill(host)).toBe(rewritten);
  });

  it("refuses a conflict unless forced, and then keeps the later version", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY);
    const later = PLAN.replace("on Sunday", "whenever");
    writeSkill(host, later);
    expect(await chat.feedback("undo 1")).toContain("/feedback undo 1 force");
    expect(readSkill(host)).toBe(later);
    expect([keptFile(await chat.feedback("undo 1 force")), readSkill(host)]).toEqual([later, PLAN]);
  });

  it("never restores a damaged backup, and does without it", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY);
    writeFileSync(join(snapshots(host), `${sha256(PLAN)}.md`), "damaged");
    await chat.feedback("undo");
    expect(readSkill(host)).toBe(PLAN);
  });

  it("keeps open and applied repairs when old ones are pruned with their backups", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY);
    await chat.propose(CLOCK);
    await chat.react(await chat.propose(edit("five", "six")), "👎");
    const rejected = `${sha256(FIXED.replace("five", "six"))}.md`;
    expect(readdirSync(snapshots(host))).toContain(rejected);
    const file = join(host.dataDir("thumbs-fix"), "repairs.json");
    const book = JSON.parse(readFileSync(file, "utf8"));
    for (let count = 0; count < 150; count++)
      book.data.repairs.push({
        ...book.data.repairs[2],
        id: book.data.next_id++,
        after: undefined,
      });
    writeFileSync(file, JSON.stringify(book));
    await chat.propose(edit("errands", "chores"));
    expect(JSON.parse(readFileSync(file, "utf8")).data.repairs).toHaveLength(103);
    expect(readdirSync(snapshots(host))).not.toContain(rejected);
    expect(await chat.feedback("approve 2")).toContain("Applied");
    expect(await chat.feedback("undo 1")).toContain("Undid");
  });
});

describe("a fix that a later edit removes", () => {
  const notices = (chat) => chat.texts.filter((text) => text.includes("removed the fix"));

  it("is reported once and offered again as a diff, without a model call", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY, CLOCK);
    writeSkill(host, `${FIXED}New.\n`);
    await host.emit("on_skill_lifecycle", { action: "edited", skill_name: "plan" });
    const offer = chat.lastId;
    expect(chat.last).toContain("+3. Write times on the 24-hour clock.");
    await host.restart();
    await chat.ask();
    expect([notices(chat).length, host.modelRequests.length]).toEqual([1, 1]);
    await chat.react(offer, "👍");
    expect(readSkill(host)).toBe(`${FIXED.replace("12", "24")}New.\n`);
  });

  it("is drafted afresh on request when its surroundings are gone", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY);
    writeSkill(host, PLAN.replace("Start the week on Sunday", "Sunday comes first"));
    await chat.ask();
    expect(chat.last).toContain("/feedback retry 2");
    host.answerWith({ edits: [edit("Sunday", "Monday")] });
    await chat.feedback("retry 2");
    expect(chat.last).toContain("+1. Monday comes first.");
  });

  it("is not reported when the edit is elsewhere, or is another repair", async () => {
    const { host, chat } = setUp();
    await chat.repair(MONDAY);
    writeSkill(host, crlf(FIXED.replace("Start", "Begin")));
    await chat.repair(edit("on Monday", "at will"));
    await chat.ask();
    expect(notices(chat)).toEqual([]);
    expect(await chat.feedback("history plan")).toContain("since replaced");
  });
});
