import { definePlugin, fencedBlocks, gateProblems } from "@hermes/plugin-sdk";
import { withLedger } from "@hermes/plugin-sdk/ledger";
import { questionsIn, readAnswers } from "./answers.ts";
import { whyNotApprover } from "./approvers.ts";
import { consentOf } from "./consent.ts";
import { enrich } from "./enrich.ts";
import { LOOKUP_TOOLS, lookupFact, requestFact } from "./evidence.ts";
import { GATE } from "./gate.ts";
import { ledger, recordAnswers } from "./ledger.ts";
import { memoryOf } from "./memory.ts";
import { gatedCall, holdMessage } from "./rules.ts";
import { settings } from "./settings.ts";
import { PROMPT, SKILL } from "./skill.ts";

const ids = ["session_id", "turn_id"] as const;
const call = [...ids, "task_id", "api_request_id", "tool_name", "args"] as const;

const plugin = definePlugin({
  name: "decision-brief",
  description: "Have the agent ask one understandable question before a consequential choice",
  privacy: {
    sends: ["Nothing of its own. It adds lines to the questions that the agent asks you."],
    stores: [
      "One row per question: time, hashed session, platform, outcome, number of choices, whether the first was taken, and the wait. No question or answer.",
      "In memory, for the turn: the start of your request, the names of files read and searches made, and any held call, to show in the question; and the option that you picked.",
    ],
  },
  settings,
  prompt: PROMPT,
  skills: { "decision-brief": SKILL },

  checkSettings: (chosen) => gateProblems(GATE, chosen),

  hooks: {
    pre_llm_call: {
      reads: [...ids, "task_id", "user_message", "user_input.body", "user_input.is_automatic"],
      handle(event, ctx) {
        const { turns, probe } = memoryOf(ctx);
        probe.note("pre_llm_call", event, ctx.origin);
        // In a host without turn ids, this is what separates one turn from the last.
        turns.end(event);
        const { body = event.user_message, is_automatic } = event.user_input ?? {};
        turns.of(event).request = is_automatic ? undefined : requestFact(body);
      },
    },
    // Watched, not decided, so that an image never waits for this plugin.
    pre_tool_call: {
      tools: ["image_generate"],
      reads: [...ids, "task_id", "tool_name"],
      handle(event, ctx) {
        memoryOf(ctx).probe.note("image_generate.pre", event, ctx.origin, {
          tool: event.tool_name,
        });
      },
    },
    post_tool_call: {
      tools: ["clarify", "image_generate", ...LOOKUP_TOOLS],
      reads: [...call, "tool_call_id", "result", "status", "duration_ms"],
      async handle(event, ctx) {
        const { turns, probe } = memoryOf(ctx);
        const { tool_name: tool = "", status = "ok" } = event;
        if (tool === "clarify" || tool === "image_generate") {
          probe.note(`${tool}.post`, event, ctx.origin, { tool, status });
        } else if (status === "ok") {
          const fact = lookupFact(tool, event.args, event.result);
          if (fact) turns.of(event).noteLookup(fact);
        }
        if (tool !== "clarify") return;
        const answers = readAnswers(event);
        const turn = turns.of(event);
        if (answers.length === 0 && status !== "ok") turn.withdraw();
        else turn.answer(consentOf(answers, ctx.settings), event.api_request_id);
        await recordAnswers(ctx, event, answers);
      },
    },
    on_session_end: {
      reads: ids,
      handle: (event, ctx) => memoryOf(ctx).turns.end(event),
    },
    on_stream_delta: {
      reads: [...ids, "kind", "delta_chars"],
      handle(event, ctx) {
        memoryOf(ctx).probe.notePiece(event, ctx.origin, event.kind, event.delta_chars);
      },
    },
    on_interim_message: {
      reads: [...ids, "text_chars"],
      handle(event, ctx) {
        memoryOf(ctx).probe.note("interim_message", event, ctx.origin, { chars: event.text_chars });
      },
    },
    on_stream_end: {
      reads: [...ids, "finished", "final_text_chars"],
      handle(event, ctx) {
        memoryOf(ctx).probe.note("stream.end", event, ctx.origin, {
          chars: event.final_text_chars,
          status: event.finished ? "finished" : "unfinished",
        });
      },
    },
  },

  decisions: {
    pre_tool_call: {
      tools: ["clarify"],
      gate: GATE,
      reads: call,
      async decide(event, ctx) {
        const { turns, probe } = memoryOf(ctx);
        const { tool_name: tool = "", args = {} } = event;
        if (tool === "clarify") {
          probe.note("clarify.pre", event, ctx.origin, {
            tool,
            questions: questionsIn(args).length,
          });
          const turn = turns.of(event);
          turn.ask();
          const changes = enrich(args, turn, ctx.settings);
          return changes && { action: "modify", args: changes };
        }
        const gated = gatedCall(ctx.settings, tool, args);
        if (!gated) return undefined;
        const refusal = await whyNotApprover(ctx);
        if (refusal) return { action: "block", message: refusal };
        const turn = turns.of(event);
        const giveBack = turn.spend(gated, event.api_request_id);
        if (!giveBack) {
          turn.hold(gated);
          return { action: "block", message: holdMessage(ctx.settings, turn.wasAsked) };
        }
        // A release that comes too late is replaced by a hold, which must not cost the answer.
        ctx.afterVerdict((counted) => (counted ? undefined : giveBack()));
        return undefined;
      },
    },
  },

  commands: {
    "decision-brief-probe": {
      description: "Show which hooks decision-brief saw in this session",
      run(_args, ctx) {
        const report = memoryOf(ctx).probe.report(ctx.origin);
        return ctx.format === "chat" ? fencedBlocks(report) : report;
      },
    },
  },
});

export default withLedger(plugin, ledger);
