import assert from "node:assert/strict";
import type { HookName } from "../hooks/catalog.ts";
import { type Check, containing, present, type Trial, USAGE, valueAt } from "./trial.ts";

const TURN_HOOKS: readonly HookName[] = [
  "pre_llm_call",
  "pre_tool_call",
  "post_tool_call",
  "post_llm_call",
  "on_session_end",
];

const isAmount = (value: unknown): boolean => typeof value === "number" && value >= 0;

function isRecentEpochSeconds(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value - Date.now() / 1000) < 3600;
}

/** A check that one hook fires in a plain turn, with the fields that `expected` gives. */
function inPlainTurn(
  hook: HookName,
  what: string,
  expected: (word: string) => Record<string, unknown>,
): Check {
  return {
    name: `${hook} ${what}`,
    needs: [hook],
    async run(trial) {
      await trial.turn();
      const { at } = await trial.saw(hook, expected(trial.word));
      assert.ok(Number.isFinite(at) && at < 1e11, `ctx.at must be in epoch seconds, not ${at}`);
    },
  };
}

async function expectCount(trial: Trial, hook: HookName, times: number): Promise<void> {
  await trial.settle();
  const count = trial.entries.filter((entry) => entry.hook === hook).length;
  assert.equal(count, times, `${hook} fired ${count} times, not ${times}`);
}

export const EVENT_CHECKS: readonly Check[] = [
  {
    name: "on_session_start names the session",
    needs: ["on_session_start"],
    async run(trial) {
      await trial.turn();
      trial.rewind();
      await trial.saw("on_session_start", { session_id: present });
    },
  },
  inPlainTurn("pre_gateway_dispatch", "gives the message and its sender", (word) => ({
    "event.text": `question ${word}`,
    "event.source.platform": present,
    "event.source.user_id": present,
  })),
  inPlainTurn("pre_llm_call", "gives the user's message and the turn's ids", (word) => ({
    user_message: containing(`question ${word}`),
    session_id: present,
    turn_id: present,
  })),
  inPlainTurn("post_llm_call", "gives the reply", (word) => ({
    assistant_response: `answer ${word}`,
  })),
  inPlainTurn("on_session_end", "marks a completed turn", () => ({
    completed: true,
    interrupted: (value: unknown) => !value,
  })),
  inPlainTurn("pre_api_request", "names the model", () => ({ model: present })),
  inPlainTurn("post_api_request", "gives the provider's usage, and times in seconds", () => ({
    model: present,
    "usage.input_tokens": USAGE.inputTokens,
    "usage.output_tokens": USAGE.outputTokens,
    api_duration: (value: unknown) => value === undefined || isAmount(value),
    ended_at: (value: unknown) => value === undefined || isRecentEpochSeconds(value),
  })),
  {
    name: "a stream's start, text and end share one key",
    needs: ["on_stream_start", "on_stream_delta", "on_stream_end"],
    async run(trial) {
      await trial.turn();
      const final_text = `answer ${trial.word}`;
      const end = await trial.saw("on_stream_end", { final_text, finished: true, model: present });
      const { session_id, turn_id, iteration } = end.event;
      const key = { session_id, turn_id, iteration };
      await trial.saw("on_stream_start", { ...key });
      const text = (): string =>
        trial.entries
          .filter(({ hook, event }) => hook === "on_stream_delta" && event.kind !== "reasoning")
          .filter(({ event }) => Object.entries(key).every(([name, id]) => event[name] === id))
          .map(({ event }) => event.delta)
          .join("");
      await trial.until(
        () => text() === final_text || undefined,
        () => `the deltas of ${JSON.stringify(key)} add up to "${text()}", not "${final_text}"`,
      );
    },
  },
  {
    name: "post_tool_call gives the arguments, result and status",
    needs: ["post_tool_call"],
    async run(trial) {
      await trial.turn({ toolInput: trial.word });
      const call = { tool_name: present, args: containing(trial.word) };
      const { event } = await trial.saw("post_tool_call", {
        ...call,
        status: "ok",
        result: present,
      });
      await trial.sawIfDeclared("pre_tool_call", { ...call, tool_call_id: event.tool_call_id });
    },
  },
  {
    name: "a turn with a tool call is one turn, and the next has another id",
    needs: ["pre_llm_call"],
    async run(trial) {
      await trial.turn({ toolInput: trial.word });
      const { event } = await trial.saw("pre_llm_call", { user_message: containing(trial.word) });
      const { turn_id, session_id } = event;
      for (const hook of TURN_HOOKS) await trial.sawIfDeclared(hook, { turn_id, session_id });
      await expectCount(trial, "pre_llm_call", 1);
      await trial.turn({ message: `again ${trial.word}` });
      const next = await trial.saw("pre_llm_call", { user_message: containing("again") });
      assert.notEqual(next.event.turn_id, turn_id, "two turns share a turn_id");
    },
  },
  {
    name: "a provider's error is an error and no stop",
    needs: ["api_request_error"],
    async run(trial) {
      await trial.turn({ ending: "error" });
      await trial.saw("api_request_error", {
        model: present,
        status_code: (value: unknown) => value === undefined || Number(value) === 400,
      });
      await expectCount(trial, "agent_loop_stopped", 0);
    },
  },
  {
    name: "a stop is one stop and no error",
    needs: ["agent_loop_stopped"],
    async run(trial) {
      await trial.turn({ ending: "stop" });
      await trial.saw("agent_loop_stopped", { platform: present });
      await trial.sawIfDeclared("on_session_end", { interrupted: true });
      await expectCount(trial, "agent_loop_stopped", 1);
      await expectCount(trial, "api_request_error", 0);
    },
  },
  {
    name: "pre_command names the command",
    needs: ["pre_command"],
    async run(trial) {
      await trial.driver.command(`/conformance ${trial.word}`);
      await trial.saw("pre_command", { command: "conformance", args_raw: trial.word });
    },
  },
  {
    name: "a reaction names its chat, its message and, if declared, who reacted",
    needs: ["gateway_platform_event"],
    async run(trial) {
      const { replyId } = await trial.turn();
      if (!trial.driver.react) {
        assert.ok(!trial.declares("reactors"), "the driver of a host with reactors needs react()");
        return;
      }
      await trial.driver.react("👎");
      await trial.saw("gateway_platform_event", {
        event_type: "reaction",
        "payload.emojis": ["👎"],
        "payload.chat_id": present,
        "payload.message_id": replyId ?? present,
        ...(trial.declares("reactors") && {
          "payload.actor_id": present,
          "payload.chat_type": present,
        }),
      });
    },
  },
  {
    name: "message_sent ties a reply's id to its turn",
    needs: ["message_ids"],
    async run(trial) {
      const { replyId } = await trial.turn();
      const { event } = await trial.saw("gateway_platform_event", {
        event_type: "message_sent",
        "payload.message_ids": [replyId],
        "payload.chat_id": present,
        "payload.turn_id": present,
      });
      await trial.sawIfDeclared("pre_llm_call", {
        turn_id: valueAt(event, "payload.turn_id"),
        session_id: valueAt(event, "payload.session_id"),
      });
    },
  },
];
