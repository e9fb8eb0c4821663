import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkDraft } from "../src/2-draft/check-draft.ts";
import { applyEdits, asPatch, missingEdits, plainText, revertEdits } from "../src/4-write/edits.ts";
import { edit, FIXED, MONDAY, PLAN, readSkill, setUp, writeSkill } from "./support/chat.ts";

describe("a draft", () => {
  it.each([
    ["unusable", "Sure, here you go!"],
    ["unusable", { edits: [{ old_string: "Sunday" }] }],
    ["wrong-file", { edits: [{ ...MONDAY, file: "other/SKILL.md" }] }],
    ["wrong-file", { skill: "other", edits: [MONDAY] }],
    ["empty", { edits: [edit("", "x")] }],
    ["identical", { edits: [edit("Sunday", "Sunday")] }],
    ["not-found", { edits: [edit("Saturday", "Monday")] }],
    ["ambiguous", { edits: [edit("zz", "y")] }],
    ["overlapping", { edits: [MONDAY, edit("week on", "year on")] }],
    ["too-broad", { edits: [edit(PLAN.slice(64), "Plan.")] }],
    ["too-long", { edits: [edit("Sunday", "x\n".repeat(9000))] }],
    ["hidden", { edits: [edit("Sunday", "Monday\u{e0041}")] }],
    ["hidden", { edits: [edit("Sunday", "Mon\u202eday")] }],
    ["renamed", { edits: [edit("name: plan", "name: other")] }],
  ])("is discarded as %s, and can be retried", async (reason, answer) => {
    const { host, chat } = setUp({}, `${PLAN}zzz\n`);
    await chat.ask();
    host.answerWith(answer);
    await chat.feedback("bad Monday");
    expect(chat.last).toContain(`(${reason})`);
    host.answerWith(`\`\`\`json\n${JSON.stringify({ edits: [MONDAY] })}\n\`\`\``);
    await chat.feedback("retry");
    expect(host.modelRequests.at(-1).instructions).toContain("discarded because");
    await chat.feedback("approve");
    expect(readSkill(host)).toBe(`${FIXED}zzz\n`);
  });

  it("may not write the skill's own folder into it", () => {
    const skill = { name: "plan", path: "/srv/plan/SKILL.md", content: PLAN, readOnly: false };
    expect(checkDraft({ edits: [edit("Sunday", "/srv/plan/day")] }, skill)).toEqual({
      discard: "expanded",
    });
  });

  it("stays open when the model fails or the skill cannot be read", async () => {
    const { host, chat } = setUp();
    await chat.ask();
    host.answerWith(new Error("quota used up"));
    await chat.feedback("bad Monday");
    expect(chat.last).toContain("quota used up");
    writeSkill(host, Buffer.from(PLAN.replace("Plan", "Plän"), "latin1"));
    await chat.feedback("retry");
    expect(chat.last).toContain("save it as UTF-8");
    writeSkill(host, PLAN.replaceAll("\n", "\r"));
    await chat.feedback("retry");
    expect(chat.last).toContain("bare carriage returns");
    writeSkill(host, PLAN + "x".repeat(100_000));
    await chat.feedback("retry");
    expect(chat.last).toContain("over 100,000 characters");
    expect(await chat.feedback()).toContain("drafting");
  });

  it("sees all of a long skill, and the exchange only when that is turned on", async () => {
    const long = PLAN.replace("# Plan", `# Plan\n${"A line of guidance.\n".repeat(4000)}`);
    const { host, chat } = setUp({ settings: { "thumbs-fix": { share_exchange: true } } }, long);
    await chat.repair(MONDAY);
    expect(host.modelRequests[0].input).toMatch(
      /busiest day[\s\S]*plan my week[\s\S]*a poor reply/,
    );
    expect(readSkill(host)).toBe(long.replace("Sunday", "Monday"));
  });

  it("is shown inside one fence even when it holds fences", async () => {
    const { chat } = setUp();
    await chat.propose(edit("Sunday.", "Monday:\n```\n*mon*\n```"));
    expect(chat.last.match(/```/g)).toHaveLength(2);
  });
});

describe("edits", () => {
  const line = fc.string({
    unit: fc.constantFrom("a", "b", " ", "\\", "$&", "\t", "é", "🙂"),
    maxLength: 6,
  });
  const ending = fc.constantFrom("\n", "\r\n");
  const lines = fc
    .array(fc.tuple(line, ending), { maxLength: 5 })
    .map((all) => all.flat().join(""));

  it("leave every other byte alone, and can be taken back after other changes", () => {
    const parts = {
      bom: fc.constantFrom("", "\ufeff"),
      head: lines,
      tail: lines,
      last: line,
      ending,
      added: line,
    };
    fc.assert(
      fc.property(fc.record(parts), ({ bom, head, tail, last, ending, added }) => {
        const around = (middle: string) => `${bom}${head}${middle}${ending}${tail}${last}`;
        const before = around(`OLD${ending}TEXT`);
        const edits = [edit("OLD\nTEXT", `NEW${added}\nX\nWORDS`)];
        const after = around(`NEW${added}${ending}X${ending}WORDS`);
        expect(applyEdits(before, edits)).toBe(after);
        expect(revertEdits(`${after}later`, edits, before)).toBe(`${before}later`);
        expect(missingEdits(`${after}later`, edits, before)).toEqual([]);
        expect(missingEdits(`${before}later`, edits, before)).toEqual(edits);
        const patch = asPatch(before, after);
        if (patch)
          expect(plainText(before).split(patch.old_string).join(patch.new_string)).toBe(after);
      }),
      { seed: 3, numRuns: 500 },
    );
  });

  it("of any text are either discarded or reversible", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", "c", "\n"), maxLength: 12 });
    const short = fc.string({ unit: fc.constantFrom("a", "b", "c", "\n"), maxLength: 3 });
    const edits = fc.array(fc.record({ old_string: short, new_string: short }), {
      minLength: 1,
      maxLength: 2,
    });
    fc.assert(
      fc.property(text, edits, (content, drafted) => {
        const checked = checkDraft(
          { edits: drafted },
          { name: "s", path: "", content, readOnly: false },
        );
        if ("discard" in checked) return;
        const [{ after }] = checked.files;
        if (after === "") return;
        expect(missingEdits(after, checked.edits, content)).toEqual([]);
        expect([content, undefined]).toContain(revertEdits(after, checked.edits, content));
      }),
      { seed: 3, numRuns: 5000 },
    );
  });

  it.each([
    ["a deletion", edit("2. List at most five tasks for each day.\n", "")],
    ["a shortening", edit("five tasks for each day", "five tasks")],
    ["an addition", edit("errands.", "errands. Keep lunch free.")],
    ["a word that occurs elsewhere", edit("Sunday", "week")],
  ])("tell whether %s is still there", (_, change) => {
    const after = applyEdits(PLAN, [change]);
    const later = (text) => text.replace("# Plan", "# My plan").replace("Put", "Place");
    expect(revertEdits(later(after), [change], PLAN)).toBe(later(PLAN));
    expect(revertEdits(later(PLAN), [change], PLAN)).toBeUndefined();
    expect(missingEdits(later(PLAN), [change], PLAN)).toEqual([change]);
  });
});
