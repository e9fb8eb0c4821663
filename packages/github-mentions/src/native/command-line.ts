import type { CliExtras } from "@hermes/plugin-sdk";
import { SHARED_HELP } from "../commands/arguments.ts";
import { runShared } from "../commands/shared.ts";
import type { Setup } from "../setup.ts";
import { Store } from "../store/store.ts";
import { routes } from "./apply-routes.ts";
import { configure } from "./configure.ts";
import { COMMAND, destinationOf, type NativeContext, nativeSetup } from "./context.ts";

const HELP = `Usage: ${COMMAND} <subcommand>

  configure --bot LOGIN --author LOGIN…
      [--discord | --no-discord] [--discord-chat-id ID] [--notify PLATFORM|off [--chat-id ID]]
      [--webhook-url URL] [--api-url URL] [--poll-seconds N] [--progress | --no-progress]
      [--profile NAME]       What you leave out stays as it is
  routes --apply [--dry-run] [--inline-secret] [--own-listener]
  routes --output FILE       Put the webhook routes into config.yaml, or into a new file
${SHARED_HELP}`;

export async function runCommandLine(
  argv: string[],
  ctx: NativeContext & CliExtras,
): Promise<number> {
  const [name = "", ...args] = argv;
  const { print, printError } = ctx;
  const open = (): Setup => ({
    ...nativeSetup(ctx, ctx.signal),
    log: { debug: ctx.log.debug, info: printError, warn: printError, error: printError },
  });
  if (argv.includes("--help") || argv.includes("-h")) print(HELP);
  else if (name === "configure") await configure(args, ctx, print);
  else if (name === "routes") await routes(args, ctx, print);
  else {
    return runShared(name, args, open, print, async () => {
      const notices = (await destinationOf(ctx)) ?? null;
      const discord_notifications = notices?.platform === "discord";
      return { discord_notifications, notices, state_file: new Store(open()).file };
    });
  }
  return 0;
}
