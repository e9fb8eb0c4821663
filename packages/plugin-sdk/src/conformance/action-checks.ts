import assert from "node:assert/strict";
import { CUE, MARK, TOOL } from "./probe.ts";
import { type Check, containing } from "./trial.ts";

/** These ask more of a driver than the others do, so they run only with `actions`. */
export const ACTION_CHECKS: readonly Check[] = [
  {
    name: "a plugin's tool runs for the turn's user, and the model reads its answer",
    needs: ["tools"],
    async run(trial) {
      const { toolResult = "" } = await trial.turn({ pluginTool: TOOL, toolInput: trial.word });
      assert.ok(toolResult.includes(`${MARK} ${trial.word}`), `the model read: ${toolResult}`);
      const { origin } = await trial.saw("tool", { text: trial.word });
      const turn = await trial.sawIfDeclared("pre_llm_call", {
        user_message: containing(trial.word),
      });
      assert.ok(origin.platform, "the tool was given no origin");
      if (turn) assert.equal(origin.user_id, turn.origin.user_id, "the tool ran for someone else");
    },
  },
  {
    name: "a plugin's tool that throws is an error for the model, and the turn goes on",
    needs: ["tools"],
    async run(trial) {
      const { toolResult = "", reply } = await trial.turn({
        pluginTool: TOOL,
        toolInput: CUE.crash,
      });
      assert.ok(toolResult.includes("told to crash"), `the model read: ${toolResult}`);
      assert.equal(reply, `answer ${trial.word}`);
    },
  },
  {
    name: "transform_tool_result changes what the model reads",
    verdict: "transform_tool_result",
    async run(trial) {
      const { toolResult = "" } = await trial.turn({ toolInput: `${CUE.redact} ${trial.word}` });
      assert.equal(toolResult, `${MARK} redacted`, `the model read: ${toolResult}`);
      await trial.sawIfDeclared("post_tool_call", {
        args: containing(trial.word),
        result: (result: unknown) => !String(result).includes(`${MARK} redacted`),
      });
    },
  },
  {
    name: "llm_execution can block a call, which is no call, and its message is the reply",
    verdict: "llm_execution",
    async run(trial) {
      await trial.driver.command(`/conformance gate ${trial.word}`);
      const { modelInput, reply } = await trial.turn();
      assert.equal(modelInput, undefined, "a blocked call reached the provider");
      assert.equal(reply, `${MARK} ${trial.word}`, `the user got: ${reply}`);
      await trial.settle();
      const reports = ["post_api_request", "api_request_error", "agent_loop_stopped"];
      const fired = trial.entries.map(({ hook }) => hook).filter((hook) => reports.includes(hook));
      assert.deepEqual(fired, [], `a blocked call fired ${fired.join(", ")}`);
      assert.equal((await trial.turn()).reply, `answer ${trial.word}`, "the next turn failed");
    },
  },
  {
    name: "a schedule runs unasked, and each of its times once",
    needs: ["schedules"],
    async run(trial) {
      await trial.settle();
      await trial.driver.passTime?.(10);
      trial.rewind();
      const times = (): unknown[] =>
        trial.entries.filter(({ hook }) => hook === "schedule").map(({ event }) => event.due);
      const due = await trial.until(
        () => (times().length >= 2 ? times() : undefined),
        () => `a schedule for every other second ran ${times().length} times`,
      );
      assert.deepEqual(due, [...new Set(due)], "a time ran twice");
    },
  },
];
