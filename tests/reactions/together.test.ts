import { expect, it } from "vitest";
import reactionFeedback from "../../packages/reaction-feedback/src/index.ts";
import reactionLedger from "../../packages/reaction-ledger/src/index.ts";
import thumbsFix from "../../packages/thumbs-fix/src/index.ts";
import { FIXED, MONDAY, readSkill, setUp } from "../../packages/thumbs-fix/test/support/chat.ts";

it.each([
  ["first", [thumbsFix, reactionFeedback, reactionLedger]],
  ["last", [reactionLedger, reactionFeedback, thumbsFix]],
])("the three reaction plugins work together, with thumbs-fix loaded %s", async (_, plugins) => {
  const { host, chat } = setUp({ plugins });
  await chat.react(await chat.ask("plan my week"), "👎");
  await chat.react(chat.lastId, "🤔");
  host.answerWith({ edits: [MONDAY] });
  await chat.say("Start on Monday");
  await host.restart();
  await chat.react(chat.lastId, "👍");
  expect(readSkill(host)).toBe(FIXED);

  await chat.ask();
  expect(chat.context).toContain("Read each again");
  expect(chat.context?.match(/👍|👎|🤔|Monday/gu)).toEqual(["👎"]);
  expect(await host.command("/reaction-log")).toMatch(/👎/);
  expect(host.problems).toEqual([]);
});
