import { join } from "node:path";
import { type Address, inlineText, isRecord, PluginError } from "@hermes/plugin-sdk";
import { readStatus } from "../commands/status.ts";
import { readText } from "../read-text.ts";
import { destinationOf, type NativeContext, nativeSetup } from "./context.ts";
import { mapAt, platformPaths } from "./host-config.ts";

const REQUESTS_SHOWN = 8;

function asList(value: unknown): string[] {
  const items = Array.isArray(value) ? value : String(value ?? "").split(",");
  return items.map((item) => String(item).trim()).filter(Boolean);
}

async function allowedUsers(ctx: NativeContext, platform: string): Promise<string[]> {
  const secrets: Record<string, string | undefined> = ctx.secrets;
  const fromEnvironment = asList(secrets[`${platform.toUpperCase()}_ALLOWED_USERS`]);
  if (fromEnvironment.length > 0) return fromEnvironment;
  const { parse } = await import("yaml");
  const text = readText(join(ctx.home, "config.yaml"), 2) ?? "";
  let config: unknown;
  try {
    // Discord's ids are too long for a number.
    config = parse(text, { intAsBigInt: true, uniqueKeys: false, logLevel: "error" });
  } catch {
    // The parser's own message would quote the file in a chat.
    throw new PluginError("invalid_settings", "config.yaml is not valid YAML; correct it");
  }
  return [[platform], ...platformPaths(platform)]
    .flatMap((path) => [mapAt(config, path), mapAt(config, [...path, "extra"])])
    .filter(isRecord)
    .flatMap((block) => asList(block.allow_from ?? block.allowed_users));
}

/** Being let in by a role, a pairing code or `*` is not enough: notices quote private repositories. */
async function isAllowed(ctx: NativeContext, platform: string): Promise<boolean> {
  const { user_id, is_bot } = ctx.origin;
  const { notice_admins } = ctx.settings;
  if (!user_id || is_bot) return false;
  if (notice_admins.length > 0) return notice_admins.includes(`${platform}:${user_id}`);
  return (await allowedUsers(ctx, platform)).includes(user_id);
}

function describeDestination(to: Address | undefined): string {
  if (!to) return "Notices are off.";
  const thread = to.thread_id ? `, thread ${inlineText(to.thread_id)}` : "";
  const place = to.chat_id ? `chat ${inlineText(to.chat_id)}${thread}` : "home channel";
  return `Notices go to the ${to.platform} ${place}.`;
}

async function describeStatus(ctx: NativeContext): Promise<string> {
  const { worker, last_poll, last_error, counts, requests } = await readStatus(nativeSetup(ctx));
  const totals = Object.entries(counts).filter(([, count]) => count > 0);
  return [
    `The worker for ${inlineText(ctx.settings.bot ?? "")} is ${worker ? "running" : "not running"}.`,
    describeDestination(await destinationOf(ctx)),
    `Last poll: ${last_poll ?? "never"}`,
    `Last error: ${last_error ? `${last_error.at} ${inlineText(last_error.message, 400)}` : "none"}`,
    `Requests: ${totals.map(([status, count]) => `${count} ${status}`).join(", ") || "none"}`,
    ...requests
      .slice(0, REQUESTS_SHOWN)
      .map(({ id, status, url }) => `${id} ${status} ${inlineText(url)}`),
  ].join("\n");
}

/** `/github-mentions set|status|reset`. */
export async function runChatCommand(args: string, ctx: NativeContext): Promise<string> {
  const action = args.trim().toLowerCase() || "status";
  if (!["set", "status", "reset"].includes(action)) {
    throw new PluginError("usage", "Use /github-mentions set, status or reset.");
  }
  const { platform = "", chat_id, thread_id } = ctx.origin;
  // A terminal belongs to the owner. A gateway that names no chat gets no such trust.
  if (!chat_id && !ctx.host.has("resident") && ["", "cli", "tui", "local"].includes(platform)) {
    if (action === "status") return describeStatus(ctx);
    throw new PluginError("usage", `Type /github-mentions ${action} in a chat with the gateway.`);
  }
  if (!chat_id || !(await isAllowed(ctx, platform))) {
    return "You are not allowed to use /github-mentions. Its owner can add your user id to this platform's allowed users, or to the `notice_admins` setting.";
  }
  if (action === "status") return describeStatus(ctx);
  const notices = action === "set" ? { platform, chat_id, thread_id } : { platform };
  await ctx.state.update((state) => {
    state.notices = notices;
  });
  return `${describeDestination(notices)} Requests that are under way keep their destination.`;
}
