import { type BaseContext, definePlugin } from "@hermes/plugin-sdk";
import { chatState, nativeSetup, secrets } from "./native/context.ts";
import { nativeSettings, PLUGIN, PYTHON_PLUGIN, WORKER } from "./settings.ts";
import { openActivity, workIdOf } from "./store/activity.ts";

export { mentionsUser } from "./mentions.ts";

/** Records a sign of life from a turn that one of our requests started. */
async function noteActivity(ctx: BaseContext, steps: number, ended: boolean): Promise<void> {
  const workId = workIdOf(ctx.origin.chat_id);
  if (!workId) return;
  await openActivity(ctx.home).update(workId, (old) => ({
    steps: (old?.steps ?? 0) + steps,
    at: ctx.at,
    ended,
  }));
}

export default definePlugin({
  name: PLUGIN,
  description: "Takes tasks from approved people who mention a bot on GitHub, and answers there",
  replaces: [PYTHON_PLUGIN],
  needs: ["send", "config"],
  settings: nativeSettings,
  // Their defaults would let more people in, or send the token or private text elsewhere.
  vitalSettings: [
    ...["api_url", "allowed_repos", "required_teams", "notice_admins"],
    ...["discord_notifications", "discord_chat_id", "notify_platform", "notify_chat_id"],
  ],
  files: ["activity/*.json", "watch/*.json", "watch/{requests,threads,nudges}/*.json"],
  secrets,
  state: { version: 1, schema: chatState, initial: () => ({}) },
  privacy: {
    stores: [
      "Each request's link, author, title and first line for 90 days, and its text with some of its thread until it is answered.",
    ],
    sends: [
      "The bot's token to the GitHub API that you configure, about once a minute, and a reaction to each request.",
      "Each request to Hermes' webhook on this machine. That starts an agent turn with a terminal.",
      "A line about each request, and a copy of its answer, to the chat that you choose.",
    ],
  },
  hooks: {
    pre_llm_call: { reads: [], handle: (_, ctx) => noteActivity(ctx, 0, false) },
    post_tool_call: { reads: [], handle: (_, ctx) => noteActivity(ctx, 1, false) },
    on_session_end: {
      reads: ["platform"],
      handle: ({ platform }, ctx) => noteActivity(ctx, 0, platform !== "subagent"),
    },
  },
  commands: {
    [PLUGIN]: {
      description: "Choose where GitHub notices go, or see the requests",
      argumentHint: "[set|status|reset]",
      run: async (args, ctx) => (await import("./native/chat.ts")).runChatCommand(args, ctx),
    },
  },
  cli: {
    description: "Set up, run and inspect the GitHub mention watcher",
    run: async (argv, ctx) => (await import("./native/command-line.ts")).runCommandLine(argv, ctx),
  },
  worker: {
    name: WORKER,
    label: "GitHub mentions",
    optIn: true,
    async run(ctx) {
      const setup = nativeSetup(ctx, ctx.signal);
      await (await import("./watcher/watcher.ts")).runWatcher(setup, { ready: ctx.ready });
    },
  },
  uninstall: async (ctx) => (await import("./native/apply-routes.ts")).removeRoutes(ctx, ctx.print),
});
