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
import { runInTerminal } from "./commands/terminal.ts";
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
      "Your standing preferences, up to 10 of 200 characters for each user, until you undo them. An owner can see them.",
      "With /feedback keep only: that request and a check, as a test case, until you delete it. An owner can see it.",
      "Its own messages to you, until they are delivered.",
      "In memory only: the last 100 requests and those behind the last 100 repairs, for /feedback try and keep. With share_exchange, their replies too.",
    ],
    sends: [
      "The skill, its files that the turn opened and your answer, to your own model, for each draft. With share_exchange, also the request and the bad reply.",
      "A guest's answer and the diff, to an owner, once the guest approves it.",
      "The skill, a request, the model's answer and a check, to your own model: on /feedback try and check, and for a skill's kept cases when it gets a new draft.",
      "Your standing preferences, to the agent, with each of your own messages, in groups too.",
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
      argumentHint:
        "[bad|list|show|try|approve|reject|retry|undo|history|prefer|keep|check|cases|demo]",
      run: (args, ctx) => feedbackCommand(args, ctx),
    },
  },
  lazyStart: true,
  cli: {
    description: "Check, list, delete and export the kept test cases",
    run: (argv, ctx) => runInTerminal(argv, ctx),
  },
  async start(ctx) {
    await importPythonData(ctx);
    if (ctx.host.has("resident") && (await readRepairs(ctx)).length > 0)
      ctx.background(() => resumeWork(ctx));
  },
  delivered: (delivery, ctx) => noteDelivery(ctx, delivery),
});
