import { definePlugin } from "@hermes/plugin-sdk";
import { onReaction } from "@hermes/plugin-sdk/turns";
import { takeAnswer } from "./1-complaint/answer.ts";
import { resumeWork } from "./5-upkeep/after-restart.ts";
import { catchUpIfNeeded } from "./5-upkeep/catch-up.ts";
import { keepBeforeApproval } from "./5-upkeep/pending-writes.ts";
import { beginTurn, noteReply } from "./chat/agent-turns.ts";
import { noteReaction } from "./chat/reactions.ts";
import { noteDelivery } from "./chat/receipts.ts";
import { feedbackCommand } from "./commands/feedback.ts";
import { importPythonData } from "./repair/python-import.ts";
import { readRepairs } from "./repair/store.ts";
import { settings } from "./settings.ts";

/** Long enough for the host to have run a `/skills` command that has just arrived. */
const SKILLS_COMMAND_SECONDS = [1, 5];

export default definePlugin({
  name: "thumbs-fix",
  description:
    "Turns a thumbs-down on a reply into a reviewed, reversible edit of the skill behind it",
  needs: ["send", "model", "skills", "turns"],
  files: ["repairs.json", `snapshots/${"?".repeat(64)}.md`],
  settings,
  privacy: {
    stores: [
      "Your answer to its question, the edit, and copies of the skill before and after: for open repairs, the last 200 applied and the last 100 others.",
      "Its own messages to you, until they are delivered.",
      "In memory only: the last 100 requests and those behind the last 100 repairs, for /feedback try. With share_exchange, their replies too.",
    ],
    sends: [
      "The skill and your answer, to your own model, once for each draft. With share_exchange, also the request and the bad reply.",
      "A guest's answer and the diff, to an owner, once the guest approves it.",
      "The edited skill and the request, to your own model, on /feedback try only.",
    ],
  },
  hooks: {
    post_llm_call: {
      reads: ["assistant_response"],
      handle: (event, ctx) => noteReply(event, ctx),
    },
    on_session_end: {
      reads: [],
      handle: (_, ctx) => ctx.background(() => catchUpIfNeeded(ctx)),
    },
    on_skill_lifecycle: {
      reads: ["action"],
      handle({ action }, ctx) {
        if (action !== "loaded") ctx.background(() => catchUpIfNeeded(ctx));
      },
    },
    gateway_platform_event: onReaction(noteReaction),
  },
  decisions: {
    pre_gateway_dispatch: {
      reads: [
        "event.command",
        "event.internal",
        "event.text",
        "event.message_type",
        "event.reply_to_message_id",
      ],
      async decide(event, ctx) {
        if (event.event?.command === "skills") {
          for (const seconds of SKILLS_COMMAND_SECONDS)
            ctx.after(seconds, () => catchUpIfNeeded(ctx));
          await keepBeforeApproval(ctx);
        }
        const taken = await takeAnswer(ctx, event.event ?? {}, ctx.turns.origin);
        return taken ? { action: "skip", reason: "an answer to thumbs-fix" } : undefined;
      },
    },
    pre_llm_call: {
      reads: ["user_message"],
      decide: (event, ctx) => beginTurn(event, ctx),
    },
  },
  commands: {
    feedback: {
      description: "Repair the skill behind a bad reply, or review and undo repairs",
      argumentHint: "[bad|list|show|try|approve|reject|retry|undo|history|demo]",
      run: (args, ctx) => feedbackCommand(args, ctx),
    },
  },
  lazyStart: true,
  async start(ctx) {
    await importPythonData(ctx);
    if (ctx.host.has("resident") && (await readRepairs(ctx)).length > 0)
      ctx.background(() => resumeWork(ctx));
  },
  delivered: (delivery, ctx) => noteDelivery(ctx, delivery),
});
