import { describeIssues } from "@hermes/plugin-sdk";
import { type Print, parseFlags, usage } from "../commands/arguments.ts";
import { readStatus } from "../commands/status.ts";
import { profileOf } from "../profile.ts";
import { type NativeSettings, nativeSettings, SECRET_NAME, TOKEN_NAME } from "../settings.ts";
import { COMMAND, type NativeContext, nativeSetup } from "./context.ts";
import { describeChanges, SETTINGS_PATH, withoutNoOps } from "./host-config.ts";

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const FLAGS = {
  bot: text,
  author: { type: "string", multiple: true },
  discord: flag,
  "no-discord": flag,
  "discord-chat-id": text,
  notify: text,
  "chat-id": text,
  "webhook-url": text,
  "api-url": text,
  profile: text,
  "poll-seconds": text,
  progress: flag,
  "no-progress": flag,
} as const;

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>["values"];

function noticeSettings(flags: Flags): Partial<NativeSettings> {
  const { notify, "chat-id": chat, "discord-chat-id": discordChat } = flags;
  const wantsDiscord = flags.discord || discordChat !== undefined;
  if (wantsDiscord && (flags["no-discord"] || notify)) {
    throw usage("--discord and --discord-chat-id cannot go with --no-discord or --notify");
  }
  if (discordChat && !/^\d+$/.test(discordChat)) throw usage("--discord-chat-id takes digits");
  if (chat !== undefined && !notify) throw usage("--chat-id needs --notify PLATFORM");
  const off = { discord_notifications: false, notify_platform: "" };
  if (notify)
    return notify === "off" ? off : { notify_platform: notify, notify_chat_id: chat ?? "" };
  if (flags["no-discord"]) return { discord_notifications: false };
  return wantsDiscord ? { ...off, discord_notifications: true, discord_chat_id: discordChat } : {};
}

/** Changes the settings that are named, and keeps the rest. */
export async function configure(args: string[], ctx: NativeContext, print: Print): Promise<void> {
  const { values: flags } = parseFlags(args, FLAGS);
  const here = profileOf(ctx.home);
  if (flags.profile !== undefined && flags.profile !== here) {
    throw usage(
      `this is the profile ${here}; run "hermes --profile ${flags.profile} github-mentions …"`,
    );
  }
  if (flags.progress && flags["no-progress"]) throw usage("choose --progress or --no-progress");
  const notices = noticeSettings(flags);
  const given = Object.entries({
    bot: flags.bot,
    allowed_authors: flags.author?.flatMap((list) => list.split(",")),
    webhook_url: flags["webhook-url"],
    api_url: flags["api-url"],
    poll_seconds: flags["poll-seconds"] === undefined ? undefined : Number(flags["poll-seconds"]),
    progress: flags["no-progress"] ? false : flags.progress,
    ...notices,
  }).filter(([, value]) => value !== undefined);
  const parsed = nativeSettings.safeParse({ ...ctx.settings, ...Object.fromEntries(given) });
  if (!parsed.success) throw usage(describeIssues(parsed.error));
  const settings = parsed.data;
  if (!settings.bot || settings.allowed_authors.length === 0)
    throw usage("give --bot and --author");
  if (settings.allowed_authors.includes(settings.bot)) {
    throw usage(`@${settings.bot} cannot give itself tasks; the bot needs an account of its own`);
  }
  // This rejects if the state belongs to another bot or profile.
  await readStatus(nativeSetup(ctx, undefined, settings));

  const config = await ctx.config.read();
  const changes = withoutNoOps(
    config,
    given.map(([key]) => ({
      path: [...SETTINGS_PATH, key],
      value: settings[key as keyof NativeSettings],
    })),
  );
  await ctx.config.change(changes);
  if (Object.keys(notices).length > 0) {
    await ctx.state.update((state) => {
      if (!flags["no-discord"] || state.notices?.platform === "discord") state.notices = undefined;
    });
  }
  for (const line of describeChanges(config, changes)) print(line);
  if (changes.length === 0) print("The settings are unchanged.");
  print(
    `Next: set ${TOKEN_NAME} and ${SECRET_NAME}, run "${COMMAND} routes --apply", and restart the gateway.`,
  );
}
