import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
// No host runs this command, so it bundles the one part of the Hermes host that it needs.
import { readGatewayState } from "@hermes/host-hermes/gateway-state";
import { describeIssues, errorMessage, isPluginError, PluginError } from "@hermes/plugin-sdk";
import { stringify } from "smol-toml";
import manifest from "../../package.json" with { type: "json" };
import { type Print, parseFlags, SHARED_HELP, usage } from "../commands/arguments.ts";
import { runShared } from "../commands/shared.ts";
import { readText } from "../read-text.ts";
import { createPrivateFile, exportRoutes, routeAccess, workRoutes } from "../routes.ts";
import { PYTHON_PLUGIN as COMMAND, SHARED_TOKEN_NAME, TOKEN_NAME } from "../settings.ts";
import { checkSecret, checkToken, type Setup, surroundings } from "../setup.ts";
import { postToHermes } from "../watcher/webhook.ts";
import {
  defaultConfigFile,
  type FileSettings,
  fileSettings,
  readConfigFile,
} from "./config-file.ts";

const HELP = `Usage: ${COMMAND} [--config FILE] [--version] <subcommand>

  init --bot LOGIN --author LOGIN… [--api-url URL] [--webhook-url URL] [--notify PLATFORM]
                             Write config.toml and webhook.secret
  routes --output FILE [--discord-chat-id ID | --chat-id ID]
                             Write the routes to merge into Hermes' config.yaml
${SHARED_HELP}`;

export interface Terminal {
  env: NodeJS.ProcessEnv;
  print: Print;
  printError: Print;
  signal: AbortSignal;
}

const text = { type: "string" } as const;

function noticePlatform({ notify_platform, discord_notifications }: FileSettings): string {
  return notify_platform || (discord_notifications ? "discord" : "");
}

function createSetup(settings: FileSettings, { env, printError, signal }: Terminal): Setup {
  const { state_file, secret_file, token_env, token_file, notice_route, progress_route } = settings;
  const platform = noticePlatform(settings);
  const tokenNames = token_env === SHARED_TOKEN_NAME ? [TOKEN_NAME, token_env] : [token_env];
  const standing = new Map<string, string | undefined>();
  const setup: Setup = {
    ...surroundings(signal),
    settings,
    command: COMMAND,
    stateFolder: `${state_file}.d`,
    pythonStateFile: state_file,
    hermesHome: settings.hermes_home,
    gateway: () => readGatewayState(settings.hermes_home),
    token: () =>
      checkToken(
        tokenNames.map((name) => env[name]).find(Boolean) ||
          (token_file && readText(token_file, 1)),
        `set ${tokenNames[0]}, or put it in ${token_file ?? "a token_file"}`,
      ),
    secret: () => checkSecret(readText(secret_file, 1), `put one in ${secret_file}`),
    log: { debug: () => undefined, info: printError, warn: printError, error: printError },
    notice(key, text) {
      if (text && standing.get(key) !== text) printError(text);
      standing.set(key, text);
    },
    now: () => Date.now() / 1000,
    notifier: {
      destination: async () => (platform ? { platform } : undefined),
      async send({ text, id, kind }) {
        const delivery =
          kind === "notice"
            ? { route: notice_route, event: "mention", body: JSON.stringify({ notice: text }) }
            : { route: progress_route, event: "progress", body: JSON.stringify({ message: text }) };
        if (!delivery.route || !platform) return;
        const outcome = await postToHermes(setup, { ...delivery, id });
        if (outcome.result !== "accepted") throw new Error(outcome.reason);
      },
    },
  };
  return setup;
}

function init(args: string[], file: string, print: Print): void {
  const { values: flags } = parseFlags(args, {
    bot: text,
    author: { type: "string", multiple: true },
    "api-url": text,
    "webhook-url": text,
    notify: text,
  });
  if (!flags.bot || !flags.author) throw usage("give --bot and --author");
  const wanted = {
    bot: flags.bot,
    allowed_authors: flags.author.flatMap((list) => list.split(",")),
    api_url: flags["api-url"],
    webhook_url: flags["webhook-url"],
    notify_platform: flags.notify,
    state_file: "state.json",
    secret_file: "webhook.secret",
  };
  const parsed = fileSettings.safeParse(wanted);
  if (!parsed.success) throw usage(describeIssues(parsed.error));
  const { bot, allowed_authors } = parsed.data;
  if (allowed_authors.includes(bot)) {
    throw usage(`@${bot} cannot give itself tasks; the bot needs an account of its own`);
  }
  const secretFile = join(dirname(file), wanted.secret_file);
  const taken = [file, secretFile].find((each) => existsSync(each));
  if (taken)
    throw new PluginError("refused", `${taken} exists and was left as it is; edit it instead`);
  createPrivateFile(secretFile, `${randomBytes(32).toString("hex")}\n`);
  createPrivateFile(file, `${stringify({ ...wanted, bot, allowed_authors }).trim()}\n`);
  print(`Wrote ${file} and ${secretFile}.\nNext: run "${COMMAND} routes --output routes.json".`);
}

function routes(args: string[], file: string, terminal: Terminal): void {
  const { values: flags } = parseFlags(args, {
    output: text,
    "discord-chat-id": text,
    "chat-id": text,
  });
  if (!flags.output) throw usage("give --output FILE");
  const settings = readConfigFile(file);
  const platform = noticePlatform(settings);
  const { "discord-chat-id": discordChat, "chat-id": chat_id = discordChat } = flags;
  if (discordChat !== undefined && (platform !== "discord" || !/^\d+$/.test(discordChat))) {
    throw usage(
      `--discord-chat-id takes digits, and needs discord_notifications = true in ${file}`,
    );
  }
  if (chat_id && !platform) throw usage(`--chat-id needs notify_platform in ${file}`);
  const secret = createSetup(settings, terminal).secret();
  const direct = (event: string, prompt: string): Record<string, unknown> => ({
    events: [event],
    ...routeAccess(settings, secret),
    deliver_only: true,
    deliver: platform,
    ...(chat_id ? { deliver_extra: { chat_id } } : {}),
    prompt,
  });
  const all = workRoutes(settings, secret);
  if (platform && settings.notice_route) all[settings.notice_route] = direct("mention", "{notice}");
  if (platform && settings.progress) all[settings.progress_route] = direct("progress", "{message}");
  terminal.print(exportRoutes(flags.output, settings, all));
}

/** Takes `--config FILE` out, wherever it stands. */
function splitConfig(argv: string[], env: NodeJS.ProcessEnv): { file: string; rest: string[] } {
  const words = argv.flatMap((word) =>
    word.startsWith("--config=") ? ["--config", word.slice("--config=".length)] : [word],
  );
  const at = words.indexOf("--config");
  if (at < 0) return { file: defaultConfigFile(env), rest: words };
  const [, given] = words.splice(at, 2);
  if (!given) throw usage("--config needs a file");
  return { file: resolve(given), rest: words };
}

/** The `hermes-github-mentions` command. Returns its exit code. */
export async function runStandalone(argv: string[], terminal: Terminal): Promise<number> {
  const { print, printError } = terminal;
  try {
    const { file, rest } = splitConfig(argv, terminal.env);
    const [name = "", ...args] = rest;
    if (rest.includes("--help") || rest.includes("-h")) print(HELP);
    else if (name === "--version") print(manifest.version);
    else if (name === "init") init(args, file, print);
    else if (name === "routes") routes(args, file, terminal);
    else
      return await runShared(name, args, () => createSetup(readConfigFile(file), terminal), print);
    return 0;
  } catch (error) {
    printError(`${COMMAND}: ${errorMessage(error)}`);
    return isPluginError(error, "usage") ? 2 : 1;
  }
}
