// What a scratch home holds so that Hermes talks to the mocks alone and keeps the chat quiet.
import { type ModelMock, type TelegramMock, users } from "../../mocks/index.ts";
import type { Build } from "./builds.ts";

export type Config = Record<string, unknown>;

const isMap = (value: unknown): value is Config =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Merges maps key by key. Lists and scalars replace. */
export function merge(base: Config, overrides: Config): Config {
  const result = { ...base };
  for (const [key, value] of Object.entries(overrides)) {
    const earlier = result[key];
    result[key] = isMap(earlier) && isMap(value) ? merge(earlier, value) : value;
  }
  return result;
}

export const baseConfig = (build: Build, model: ModelMock, telegram: TelegramMock): Config => ({
  _config_version: build.configVersion,
  model: {
    provider: "custom",
    default: model.name,
    base_url: model.url,
    api_key: "mock",
    context_length: 128_000,
  },
  stt: { provider: "openai", openai: { base_url: model.url, api_key: "mock", model: "whisper-1" } },
  platforms: {
    telegram: {
      enabled: true,
      gateway_restart_notification: false,
      extra: {
        base_url: `${telegram.url}/bot`,
        base_file_url: `${telegram.url}/file/bot`,
        // With this list empty, 0.19 asks public resolvers even when fallback addresses are off.
        // The address is reserved for documentation, and is never dialled.
        fallback_ips: ["233.252.0.1"],
      },
    },
    webhook: { extra: { host: "127.0.0.1" } },
  },

  models_dev: { url: `${model.url}/models-dev` },
  model_catalog: { enabled: false },
  updates: { check: false },
  plugins: { auto_update_check_hours: 0 },
  telemetry: { shared_metrics: { enabled: false, send: false, offer_version: 2 } },
  security: { tirith_enabled: false, allow_lazy_installs: false },
  nous: { guest: false },
  auth: { adopt_external_logins: false },
  bedrock: { discovery: { enabled: false } },
  web: { keyless_fallback: false, keyless_rescue: false },
  tools: { connectors: { enabled: false } },
  vault: { onepassword: { enabled: false }, bitwarden: { enabled: false } },
  curator: { enabled: false },
  lsp: { enabled: false },
  kanban: { dispatch_in_gateway: false, notify_in_gateway: false },
  agent: {
    environment_probe: false,
    disabled_toolsets: ["browser", "web", "computer_use", "tts", "mqtt", "homeassistant"],
  },
  terminal: { auto_source_bashrc: false },

  approvals: { destructive_slash_confirm: false },
  onboarding: { profile_build: "off" },
  memory: { nudge_interval: 0 },
  skills: { creation_nudge_interval: 0 },
  // A test can answer before Hermes has put the last turn away. Hermes then queues the message,
  // and its "busy" notice would be taken for the reply.
  display: {
    tool_progress: "off",
    busy_ack_enabled: false,
    // In its default mode, 0.19 can queue such a message after the turn has ended, and leave it there.
    ...(build.version.startsWith("0.19.") && { busy_input_mode: "queue" }),
  },
});

export const baseEnv = (telegram: TelegramMock): Record<string, string> => ({
  TELEGRAM_BOT_TOKEN: telegram.token,
  TELEGRAM_ALLOWED_USERS: `${users.owner.id},${users.friend.id}`,
  TELEGRAM_HOME_CHANNEL: String(users.owner.id),
  HERMES_TELEGRAM_DISABLE_FALLBACK_IPS: "1",
  HERMES_TELEGRAM_TEXT_BATCH_DELAY_SECONDS: "0.08",
});

/** Fresh caches stand in for the look-ups that Hermes has no setting to turn off. */
export const baseFiles = (build: Build): Record<string, string> => ({
  ".no-bundled-skills": "",
  ".update_check": JSON.stringify({
    ts: Date.now() / 1000,
    behind: 0,
    rev: null,
    ver: build.reportedVersion,
  }),
  "models_dev_cache.json": JSON.stringify({ mock: { id: "mock", name: "Mock", models: {} } }),
  "cache/openrouter_model_metadata.json": JSON.stringify({ mock: { context_length: 128_000 } }),
  "cache/plugin-catalog.json": JSON.stringify({ entries: [], removed: [] }),
});
