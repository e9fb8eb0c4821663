import { expect, it } from "vitest";
import { draftRepair } from "../../packages/thumbs-fix/src/2-draft/drafter.ts";
import { CASES, skillOf } from "./cases.ts";
import { isRightFix, outcomeOf } from "./judge.ts";

it.each(CASES)("the labelled answer to $id is right, in one call", async (each) => {
  const edits = each.fix ? [{ old_string: each.fix[0], new_string: each.fix[1] }] : [];
  const model = {
    json: async () => ({ edits }),
    text: () => Promise.reject(new Error("a second call")),
  };
  const given = { complaint: each.complaint, skill: skillOf(each) };
  const draft = await draftRepair({ model, now: () => 0 }, given, 30);
  expect([outcomeOf(each, draft), draft.edits ?? []]).toEqual(["right", edits]);
});

it.each(CASES.filter(({ fix }) => fix))("the check of $id takes no wrong fix", (each) => {
  const { content } = skillOf(each);
  const fixed = content.replace(...each.fix);
  const line = fixed.split("\n").find((text) => !content.split("\n").includes(text));
  const wrong = [
    content,
    `${content}${each.complaint}\n${each.complaint}\n`,
    `${fixed}- Something else as well.\n`,
    fixed.replace("description: ", "description: Not "),
    fixed.split("\n").toSpliced(-4, 2).join("\n"),
    fixed.replace(line, `${line} Then ring a bell, bark twice, sing loudly until dawn.`),
    fixed.replace(line, /never|\bno\b|\bnot\b/i.test(line) ? "Always do it." : `Never ${line}`),
    fixed.replace(line, `${line}\n${line}`),
  ];
  expect(wrong.map((after) => isRightFix(each, after))).not.toContain(true);
});
