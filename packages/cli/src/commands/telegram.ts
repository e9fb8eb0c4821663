import { createAssistant } from "@hermes/host-telegram/assistant";
import { isRecord, PluginError } from "@hermes/plugin-sdk";
import { choosePlugins } from "../choose-plugins.ts";
import { sentence } from "../doctor/findings.ts";
import { readHomeConfig } from "../home-config.ts";
import { sharedStoreOf } from "../home-store.ts";
import type { Invocation } from "../invocation.ts";
import { readSecrets } from "../secrets.ts";
import { counted, interruption, tell } from "../terminal.ts";

function required(value: string | undefined, advice: string): string {
  if (value?.trim()) return value;
  throw new PluginError("usage", advice);
}

/** Hermes runs a plugin's worker as a platform, so the same switch serves here. */
function enabledPlatforms({ platforms }: Record<string, unknown>): string[] {
  const entries = Object.entries(isRecord(platforms) ? platforms : {});
  return entries.filter(([, entry]) => isRecord(entry) && entry.enabled).map(([name]) => name);
}

export async function run(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  const allow = invocation.all("allow").flatMap((ids) => ids.split(","));
  required(
    allow[0],
    "anyone can write to a Telegram bot, so it does not start without an allow-list; pass --allow with your numeric user id, which @userinfobot tells you",
  );
  const endpoints = {
    // Never from the home's .env: that bot is Hermes', and only one program can poll it.
    token: required(
      process.env.TELEGRAM_BOT_TOKEN,
      "TELEGRAM_BOT_TOKEN is not set; make a bot with @BotFather and put its token there",
    ),
    model: required(invocation.get("model"), "pass --model with the model's name"),
    modelUrl: required(
      invocation.get("model-url"),
      "pass --model-url with an OpenAI-compatible base URL, such as http://localhost:11434/v1",
    ),
    apiKey: process.env.OPENAI_API_KEY || undefined,
    apiRoot: invocation.get("api-root"),
    speechModel: invocation.get("speech-model"),
    speechUrl: invocation.get("speech-url"),
    speechApiKey: process.env.SPEECH_API_KEY || undefined,
  };
  const choices = await choosePlugins(invocation);
  const plugins = await Promise.all(choices.map(({ load }) => load()));
  const config = await readHomeConfig(home);
  const given = choices.map(({ manifest }) => ({ ...config.settingsOf(manifest), manifest }));
  for (const mistake of [config, ...given].flatMap(({ problems }) => problems))
    tell(sentence(mistake));
  const store = await sharedStoreOf(home);
  const signal = interruption();
  const assistant = createAssistant({
    ...{ ...endpoints, allow, owners: allow.slice(0, 1), home, store, plugins },
    settings: Object.fromEntries(given.map(({ manifest, settings }) => [manifest.name, settings])),
    secrets: plugins.some((each) => Object.keys(each.secrets).length > 0) ? readSecrets(home) : {},
    timeZone: config.timeZone,
    workers: enabledPlatforms(config.written),
    requireMention: invocation.has("require-mention"),
    log(level, source, message) {
      if (level === "warn" || level === "error") tell(`${source}: ${message}`);
    },
  });
  signal.addEventListener("abort", () => void assistant.close());
  try {
    const { username } = await assistant.start();
    const names = plugins.map(({ name }) => name).join(", ") || "none";
    tell(`@${username} is answering ${counted(allow.length, "user")}. Plugins: ${names}.`);
    const places = store
      ? `Skills are in ${home}, and data is in ${store.place}`
      : `Skills and data are in ${home}`;
    tell(`${places}. Ctrl+C stops it.`);
    await assistant.run();
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return 0;
}
