import { join } from "node:path";
import { type Address, type Context, PluginError } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import {
  type NativeSettings,
  PYTHON_PLUGIN,
  SECRET_NAME,
  SHARED_TOKEN_NAME,
  TOKEN_NAME,
} from "../settings.ts";
import { checkSecret, checkToken, type Setup, surroundings } from "../setup.ts";
import { addressSchema } from "../store/schemas.ts";

export const COMMAND = "hermes github-mentions";

export const secrets = {
  [TOKEN_NAME]: { description: "A classic token of the bot account, with repo and read:org" },
  [SHARED_TOKEN_NAME]: {
    description: `Read if ${TOKEN_NAME} is not set; it can displace a Copilot login`,
  },
  [SECRET_NAME]: { description: "Signs requests to Hermes' webhook; 32 characters or more" },
};

/** What `/github-mentions set` and `reset` chose. It outranks the settings. */
export const chatState = z.object({ notices: addressSchema.optional() });

export type NativeContext = Context<{
  needs: "send" | "config";
  settings: NativeSettings;
  state: z.output<typeof chatState>;
  secrets: keyof typeof secrets;
}>;

export async function destinationOf(ctx: NativeContext): Promise<Address | undefined> {
  const { notify_platform, notify_chat_id, discord_notifications, discord_chat_id } = ctx.settings;
  const { notices } = await ctx.state.read();
  if (notices) return notices;
  if (notify_platform) return { platform: notify_platform, chat_id: notify_chat_id || undefined };
  return discord_notifications
    ? { platform: "discord", chat_id: discord_chat_id || undefined }
    : undefined;
}

export function nativeSetup(
  ctx: NativeContext,
  signal: AbortSignal = new AbortController().signal,
  settings: NativeSettings = ctx.settings,
): Setup {
  const { bot, allowed_authors } = settings;
  if (!bot || allowed_authors.length === 0) {
    throw new PluginError(
      "invalid_settings",
      `bot and allowed_authors are not set; run "${COMMAND} configure --bot BOT --author YOU"`,
    );
  }
  const token = ctx.secrets[TOKEN_NAME] || ctx.secrets[SHARED_TOKEN_NAME];
  const advice = (name: string): string => `run "hermes config set ${name} VALUE"`;
  return {
    ...surroundings(signal),
    settings: { ...settings, bot },
    command: COMMAND,
    stateFolder: join(ctx.dataDir, "watch"),
    pythonStateFile: join(ctx.home, "plugin-data", PYTHON_PLUGIN, "state.json"),
    hermesHome: ctx.home,
    gateway: () => ctx.host.gateway?.() ?? { runs: [], isStarting: false, isRestarting: false },
    token: () => checkToken(token, advice(TOKEN_NAME)),
    secret: () => checkSecret(ctx.secrets[SECRET_NAME], advice(SECRET_NAME)),
    notice: (key, text) => ctx.notice(key, text),
    log: ctx.log,
    now: ctx.now,
    notifier: {
      destination: () => destinationOf(ctx),
      send: async ({ to, text }) => void (await ctx.send({ to, text })),
    },
  };
}
