import assert from "node:assert/strict";
import { CUE, MARK } from "./probe.ts";
import { type Check, containing, present } from "./trial.ts";

export const VERDICT_CHECKS: readonly Check[] = [
  {
    name: "pre_gateway_dispatch can consume a message",
    verdict: "pre_gateway_dispatch",
    async run(trial) {
      const { modelInput } = await trial.turn({
        message: `${CUE.skip} ${trial.word}`,
        consumed: true,
      });
      await trial.saw("pre_gateway_dispatch", { "event.text": containing(trial.word) });
      assert.equal(modelInput, undefined, "a skipped message reached the model");
    },
  },
  {
    name: "pre_gateway_dispatch can rewrite a message",
    verdict: "pre_gateway_dispatch",
    async run(trial) {
      const { modelInput = "" } = await trial.turn({ message: `${CUE.rewrite} ${trial.word}` });
      assert.ok(modelInput.includes(`${MARK} ${trial.word}`), `the model was sent: ${modelInput}`);
    },
  },
  {
    name: "pre_llm_call can add context to the message",
    verdict: "pre_llm_call",
    async run(trial) {
      const { modelInput = "" } = await trial.turn({ message: `${CUE.context} ${trial.word}` });
      const hasBoth = modelInput.includes(MARK) && modelInput.includes(trial.word);
      assert.ok(hasBoth, `the model was sent: ${modelInput}`);
    },
  },
  {
    name: "transform_llm_output can replace the reply",
    verdict: "transform_llm_output",
    async run(trial) {
      const { reply } = await trial.turn({ reply: `${CUE.transform} ${trial.word}` });
      assert.equal(reply, MARK, `the user got: ${reply}`);
      await trial.sawIfDeclared("post_llm_call", { assistant_response: MARK });
    },
  },
  {
    name: "pre_tool_call can change the arguments",
    verdict: "pre_tool_call",
    async run(trial) {
      const { toolInput } = await trial.turn({ toolInput: `${CUE.modify} ${trial.word}` });
      assert.equal(toolInput, `${MARK} ${trial.word}`, `the tool ran with: ${toolInput}`);
    },
  },
  {
    name: "pre_tool_call can block a call, and the turn goes on",
    verdict: "pre_tool_call",
    async run(trial) {
      const { toolInput, reply } = await trial.turn({ toolInput: `${CUE.block} ${trial.word}` });
      assert.equal(toolInput, undefined, "a blocked tool ran");
      assert.equal(reply, `answer ${trial.word}`);
    },
  },
  {
    name: "pre_transcription can set the prompt, and the transcript arrives in quotes",
    verdict: "pre_transcription",
    async run(trial) {
      const { speechPrompt } = await trial.turn({ spoken: true });
      await trial.saw("pre_transcription", { file_path: present });
      assert.equal(speechPrompt, MARK, `the speech prompt was: ${speechPrompt}`);
      await trial.sawIfDeclared("pre_llm_call", {
        user_message: (text: unknown) => String(text).includes(`"question ${trial.word}"`),
      });
    },
  },
  {
    name: "a plugin that throws costs the user nothing",
    async run(trial) {
      const text = `${CUE.crash} ${trial.word}`;
      const { toolInput, reply } = await trial.turn({
        message: text,
        toolInput: text,
        reply: text,
      });
      assert.deepEqual({ toolInput, reply }, { toolInput: text, reply: text });
    },
  },
];
