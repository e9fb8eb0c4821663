import { type Address, inlineText, PluginError } from "@hermes/plugin-sdk";
import { readStatus } from "../commands/status.ts";
import { destinationOf, type NativeContext, nativeSetup } from "./context.ts";

const REQUESTS_SHOWN = 8;

/** Notices and the list of requests quote private repositories, so even looking is an owner's. */
async function requireAdmin(ctx: NativeContext): Promise<void> {
  const { platform, chat_id, user_id, is_bot } = ctx.origin;
  const { notice_admins } = ctx.settings;
  const isPerson = chat_id && user_id && !is_bot;
  if (isPerson && notice_admins.length === 0) return ctx.owners.require();
  if (isPerson && notice_admins.includes(`${platform}:${user_id}`)) return;
  throw new PluginError(
    "refused",
    "You are not allowed to use /github-mentions. An owner can add your user id to the `notice_admins` setting.",
  );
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
  await requireAdmin(ctx);
  if (action === "status") return describeStatus(ctx);
  const notices = action === "set" ? { platform, chat_id, thread_id } : { platform };
  await ctx.state.update((state) => {
    state.notices = notices;
  });
  return `${describeDestination(notices)} Requests that are under way keep their destination.`;
}
