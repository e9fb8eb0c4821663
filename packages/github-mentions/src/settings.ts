import * as z from "@hermes/plugin-sdk/zod";

export const TOKEN_NAME = "GITHUB_MENTIONS_TOKEN";
/** Still read, but a Copilot model login is looked for under this name too. */
export const SHARED_TOKEN_NAME = "GITHUB_TOKEN";
export const SECRET_NAME = "GITHUB_MENTIONS_WEBHOOK_SECRET";
export const SECRET_REFERENCE = `\${${SECRET_NAME}}`;
export const PYTHON_PLUGIN = "hermes-github-mentions";
export const PLUGIN = "github-mentions";
export const WORKER = "github_mentions";
export const WORK_ROUTE = "github-mention-work";
export const NOTICE_ROUTE = "github-mention-notice";
export const PROGRESS_ROUTE = "github-mention-progress";
export const DEFAULT_WEBHOOK_URL = "http://127.0.0.1:8644/webhooks";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** A managed user's login has an underscore before the enterprise's code. */
export const login = z
  .string()
  .trim()
  .regex(
    /^@?[a-z0-9](?:[a-z0-9_-]{0,37}[a-z0-9])?$/i,
    "must be a GitHub login of 1 to 39 letters, digits and inner hyphens",
  )
  .overwrite((name) => name.replace(/^@/, "").toLowerCase());

export const routeName = z.string().regex(/^[\w-]{1,100}$/, "must be letters, digits and hyphens");

function address(rule: string, fits: (url: URL) => boolean): z.ZodString {
  return z
    .string()
    .trim()
    .refine((text) => {
      if (!URL.canParse(text)) return false;
      const url = new URL(text);
      return !(url.username || url.password || url.search || url.hash) && fits(url);
    }, rule)
    .overwrite((text) => text.replace(/\/+$/, ""));
}

function isLoopbackHttp(url: URL): boolean {
  return url.protocol === "http:" && LOOPBACK.includes(url.hostname);
}

/** YAML reads an unquoted id as a number, and rounds a long one. */
export const chatId = z
  .union([z.string().trim().max(200), z.int()], "must be in quotes")
  .transform(String);

/** The settings that both modes have. */
export const sharedSettings = {
  webhook_url: address(
    "must be http on localhost, 127.0.0.1 or [::1], and end in /webhooks",
    (url) => isLoopbackHttp(url) && /^(\/p\/[\w-]+)?\/webhooks\/*$/.test(url.pathname),
  )
    .default(DEFAULT_WEBHOOK_URL)
    .describe("Hermes' webhook listener"),
  api_url: address(
    "must be https, or http on loopback, without a password or query",
    (url) => url.protocol === "https:" || isLoopbackHttp(url),
  )
    .default("https://api.github.com")
    .describe("The REST API; for GitHub Enterprise Server it ends in /api/v3"),
  profile: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be a Hermes profile name")
    .default("default")
    .describe("The profile that the routes are bound to"),
  poll_seconds: z
    .number()
    .min(60, "must be at least 60")
    .max(86_400)
    .default(60)
    .describe("Seconds between polls"),
  progress: z.boolean().default(false).describe("Send progress notices while the agent works"),
  notify_platform: z
    .string()
    .regex(/^([a-z][a-z0-9_]*)?$/, "must be a Hermes platform, such as telegram")
    .default("")
    .describe("A platform that gets the notices instead of Discord"),
  allowed_repos: z
    .array(z.string().regex(/^[\w.-]+\/([\w.-]+|\*)$/, "must be owner/name or owner/*"))
    .max(1000)
    .default([])
    .describe("If any are listed, only these repositories (owner/name or owner/*)"),
  required_teams: z
    .array(z.string().regex(/^[\w.-]+\/[\w.-]+$/, "must be organisation/team"))
    .max(20)
    .default([])
    .describe("If any are listed, an author must also be in one of these teams"),
  max_runs_per_thread: z
    .int()
    .min(1)
    .default(10)
    .describe("Requests taken from one thread in an hour"),
  work_route: routeName.default(WORK_ROUTE).describe("The route for issues and pull requests"),
  other_route: routeName
    .default(`${WORK_ROUTE}-other`)
    .describe("The route for Discussions and other threads"),
};

export const nativeSettings = z.object({
  bot: login.optional().describe("The bot account's login"),
  allowed_authors: z.array(login).max(1000).default([]).describe("Who may give it tasks"),
  ...sharedSettings,
  discord_notifications: z.boolean().default(true).describe("Send notices to Discord"),
  discord_chat_id: chatId.default("").describe("A Discord channel instead of the home channel"),
  notify_chat_id: chatId.default("").describe("A chat on notify_platform instead of its home"),
  notice_admins: z
    .array(z.string().regex(/^[a-z][a-z0-9_]*:.+$/, "must be platform:user id"))
    .max(1000)
    .default([])
    .describe("If any are listed (platform:user id), they use /github-mentions, not the owners"),
});

export type NativeSettings = z.output<typeof nativeSettings>;

/** What the watcher needs, in either mode. */
export type Settings = z.output<z.ZodObject<typeof sharedSettings>> & {
  bot: string;
  allowed_authors: string[];
};
