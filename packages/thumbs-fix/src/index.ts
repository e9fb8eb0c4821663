import { definePlugin } from "@hermes/plugin-sdk";
import { reactionHook, TURN_READS, turnHooks, turnsOf } from "@hermes/plugin-sdk/turns";
import { takeAnswer } from "./answer.ts";
import { feedback } from "./commands.ts";
import { noteDelivery, resumeWork } from "./delivery.ts";
import { catchUpIfNeeded, keepBeforeApproval } from "./follow.ts";
import { importPythonData } from "./python-import.ts";
import { noteReaction } from "./reactions.ts";
import { settings } from "./settings.ts";
import { readRepairs } from "./store.ts";
import { beginTurn, noteReply } from "./turn.ts";

/** Long enough for the host to have run a `/skills` command that has just arrived. */
const SKILLS_COMMAND_SECONDS = [1, 5];

export default definePlugin({
  name: "thumbs-fix",
  description:
    "Turns a thumbs-down on a reply into a reviewed, reversible edit of the skill behind it",
  needs: ["send", "model", "skills"],
  settings,
  privacy: {
    stores: [
      "Your answer to its question, the edit, and copies of the skill before and after: for open repairs, the last 200 applied and the last 100 others.",
      "Message ids, user ids, times, and the names of skills and commands, for the last 200 turns of up to 256 chats, and none of their text.",
      "Its own messages to you, until they are delivered.",
      "In memory only: the last 100 requests and those behind the last 100 repairs, for /feedback try. With share_exchange, their replies too.",
    ],
    sends: [
      "The skill and your answer, to your own model, once for each draft. With share_exchange, also the request and the bad reply.",
      "The edited skill and the request, to your own model, on /feedback try only.",
    ],
  },
  hooks: {
    post_tool_call: turnHooks.post_tool_call,
    subagent_start: turnHooks.subagent_start,
    post_llm_call: {
      reads: [...TURN_READS.post_llm_call, "assistant_response"],
      handle: (event, ctx) => noteReply(event, ctx),
    },
    on_session_end: {
      reads: TURN_READS.on_session_end,
      async handle(event, ctx) {
        await turnsOf(ctx).end(event, ctx);
        ctx.background(() => catchUpIfNeeded(ctx));
      },
    },
    on_skill_lifecycle: {
      reads: TURN_READS.on_skill_lifecycle,
      handle(event, ctx) {
        turnsOf(ctx).noteSkillLoad(event);
        if (event.action !== "loaded") ctx.background(() => catchUpIfNeeded(ctx));
      },
    },
    gateway_platform_event: reactionHook(noteReaction),
  },
  decisions: {
    pre_gateway_dispatch: {
      reads: [
        ...TURN_READS.pre_gateway_dispatch,
        "event.auto_skill",
        "event.text",
        "event.message_type",
        "event.reply_to_message_id",
      ],
      async decide(event, ctx) {
        const origin = await turnsOf(ctx).noteMessage(event, ctx);
        if (event.event?.command === "skills") {
          for (const seconds of SKILLS_COMMAND_SECONDS)
            ctx.after(seconds, () => catchUpIfNeeded(ctx));
          await keepBeforeApproval(ctx);
        }
        const taken = await takeAnswer(ctx, event.event ?? {}, origin);
        return taken ? { action: "skip", reason: "an answer to thumbs-fix" } : undefined;
      },
    },
    pre_llm_call: {
      reads: [...TURN_READS.pre_llm_call, "user_message"],
      decide: (event, ctx) => beginTurn(event, ctx),
    },
  },
  commands: {
    feedback: {
      description: "Repair the skill behind a bad reply, or review and undo repairs",
      argumentHint: "[bad|list|show|try|approve|reject|retry|undo|history|demo]",
      run: (args, ctx) => feedback(args, ctx),
    },
  },
  async start(ctx) {
    await importPythonData(ctx);
    if (ctx.host.has("resident") && (await readRepairs(ctx)).length > 0)
      ctx.background(() => resumeWork(ctx));
  },
  stop: (ctx) => turnsOf(ctx).flush(),
  delivered: (delivery, ctx) => noteDelivery(ctx, delivery),
});
