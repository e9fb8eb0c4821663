import assert from "node:assert/strict";
import { isHookName } from "../hooks/catalog.ts";
import { FEATURES } from "./probe.ts";
import { type Check, type Trial, WORDS } from "./trial.ts";

async function expectReply(trial: Trial, args: string, expected: string): Promise<void> {
  const reply = await trial.driver.command(`/conformance ${args}`);
  assert.ok(reply.includes(expected), `expected "${expected}" in the reply, but got: ${reply}`);
}

export const PLUGIN_CHECKS: readonly Check[] = [
  {
    name: "a command gets its arguments and its reply arrives",
    run: (trial) => expectReply(trial, `two ${trial.word}`, `echo two ${trial.word}`),
  },
  {
    name: "a command's failure is explained to the user",
    run: (trial) => expectReply(trial, `fail ${trial.word}`, `failed on purpose ${trial.word}`),
  },
  {
    name: "settings and declared secrets reach the plugin",
    run: (trial) => expectReply(trial, "config", `${WORDS.setting} ${WORDS.secret}`),
  },
  {
    name: "ctx.host.has agrees with the declaration",
    async run(trial) {
      await trial.settle();
      trial.rewind();
      const has = (await trial.saw("start")).event.has as string[];
      const { hooks, services, features } = trial.declaration;
      // The configuration is lent to command lines only.
      const declared = [...hooks, ...services, ...features].filter((each) => each !== "config");
      const denied = declared.filter((each) => !has.includes(each));
      assert.deepEqual(denied, [], `declared, but denied to plugins: ${denied.join(", ")}`);
      const claimed = FEATURES.filter((each) => has.includes(each) && !trial.declares(each));
      assert.deepEqual(claimed, [], `claimed to plugins, but not declared: ${claimed.join(", ")}`);
    },
  },
  {
    name: "send reaches the chat that the command came from",
    needs: ["send"],
    async run(trial) {
      const { driver, word } = trial;
      assert.ok(driver.received, "the driver of a host that lends send needs received()");
      await expectReply(trial, `send ${word}`, trial.declares("message_ids") ? "ids 1" : "ids");
      await trial.until(
        async () => (await driver.received?.())?.find((text) => text.includes(`note ${word}`)),
        () => "the plugin's message did not reach the user",
      );
    },
  },
  {
    name: "the model answers a plugin's call",
    needs: ["model"],
    async run(trial) {
      await expectReply(trial, `model ${trial.word}`, WORDS.sideAnswer);
    },
  },
  {
    name: "skills can be created, patched and viewed, and are never overwritten",
    needs: ["skills"],
    run: (trial) =>
      expectReply(trial, `skills ${trial.word}`, "patched true overwrote false invented false"),
  },
  {
    name: "ledgers can be read, and not cleared",
    run: (trial) => expectReply(trial, `ledgers ${trial.word}`, "found true cleared false"),
  },
];

/** These look back over the whole run, so they come last. */
export const CLOSING_CHECKS: readonly Check[] = [
  {
    name: "fires no hook that it does not declare",
    async run(trial) {
      await trial.turn({ toolInput: trial.word });
      await trial.settle();
      trial.rewind();
      // The dispatcher itself announces what a plugin sent.
      const own = trial.entries.filter(({ event }) => event.event_type !== "message_sent");
      const fired = new Set(own.map(({ hook }) => hook));
      const stray = [...fired].filter((hook) => isHookName(hook) && !trial.declares(hook));
      assert.deepEqual(stray, [], `fired, but not declared: ${stray.join(", ")}`);
    },
  },
  {
    name: "lets the plugin write when it shuts down",
    async run(trial) {
      await trial.settle();
      await trial.driver.stop();
      await trial.saw("stop");
    },
  },
];
