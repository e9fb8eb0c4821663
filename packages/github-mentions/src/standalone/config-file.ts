import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { describeIssues, PluginError } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { parse, TomlError } from "smol-toml";
import { readText } from "../read-text.ts";
import {
  DEFAULT_WEBHOOK_URL,
  login,
  NOTICE_ROUTE,
  PROGRESS_ROUTE,
  PYTHON_PLUGIN,
  routeName,
  SHARED_TOKEN_NAME,
  sharedSettings,
} from "../settings.ts";

const path = z.string("must be a path in quotes").min(1);

export const fileSettings = z
  .strictObject({
    bot: login,
    allowed_authors: z.array(login, 'must be a list such as ["you"]').min(1).max(1000),
    ...sharedSettings,
    discord_notifications: z.boolean().default(false),
    state_file: path,
    secret_file: path,
    // A pattern, so that a token pasted here is never echoed as a variable's name.
    token_env: z
      .string()
      .regex(/^(?!gh[a-z]_|github_pat_)[A-Za-z_]\w*$/, "must name an environment variable")
      .default(SHARED_TOKEN_NAME),
    token_file: path.optional(),
    hermes_home: path.default("~/.hermes"),
    notice_route: z.union([z.literal(""), routeName]).default(NOTICE_ROUTE),
    progress_route: routeName.default(PROGRESS_ROUTE),
  })
  .refine(
    (each) =>
      new Set([each.work_route, each.other_route, each.notice_route, each.progress_route]).size ===
      4,
    "work_route, other_route, notice_route and progress_route must differ",
  );

export type FileSettings = z.output<typeof fileSettings>;

export function defaultConfigFile(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), PYTHON_PLUGIN, "config.toml");
}

/** What copying and pasting leaves in a line, and the parser's messages do not name. */
const SLIPS: [sign: RegExp, advice: string][] = [
  [/^\s*```/, "this is a Markdown fence; delete the line"],
  [/[^\S \t]|[\u200b-\u200d\u2060]/, "it has a no-break or invisible space; type a plain one"],
  [/[‘’“”„«»]/, 'it has curly quotes; type straight ones (")'],
  [/\\/, "a backslash in double quotes starts an escape; put a Windows path in single quotes"],
];

function slipIn(line: string): string | undefined {
  // Comments and finished strings may hold anything, bar a backslash in double quotes.
  const code = line.replace(/"[^"\\]*"|'[^']*'|#.*/g, "");
  return SLIPS.find(([sign]) => sign.test(code))?.[1];
}

function parseToml(file: string, text: string): unknown {
  const lines = text.split(/\r\n?|\n/);
  try {
    return parse(lines.join("\n"));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file.
    const fault = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    const advice = slipIn(lines[error.line - 1] ?? "") ?? `${fault}; correct the TOML`;
    throw new PluginError(
      "invalid_settings",
      `${file}, line ${error.line}, column ${error.column}: ${advice}`,
    );
  }
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing";
  if (typeof issue.input !== "string") return undefined;
  if (issue.expected === "number") return "must be a number, without quotes";
  return issue.expected === "boolean" ? "must be true or false, without quotes" : undefined;
}

/** Reads the TOML file, with its paths made absolute. */
export function readConfigFile(file: string): FileSettings {
  const text = readText(file, 1);
  if (text === undefined) {
    throw new PluginError(
      "invalid_settings",
      `${file} does not exist; run "${PYTHON_PLUGIN} init --bot BOT --author YOU", or give --config`,
    );
  }
  const parsed = fileSettings.safeParse(parseToml(file, text), { error: explain });
  if (!parsed.success) {
    throw new PluginError(
      "invalid_settings",
      `${file}: ${describeIssues(parsed.error)}; correct it`,
    );
  }
  const settings = parsed.data;
  const absolute = (given: string): string =>
    resolve(dirname(file), given.replace(/^~(?=\/|$)/, homedir));
  const isBare = settings.profile === "default" || settings.webhook_url !== DEFAULT_WEBHOOK_URL;
  return {
    ...settings,
    webhook_url: isBare
      ? settings.webhook_url
      : new URL(`/p/${settings.profile}/webhooks`, DEFAULT_WEBHOOK_URL).href,
    state_file: absolute(settings.state_file),
    secret_file: absolute(settings.secret_file),
    token_file: settings.token_file && absolute(settings.token_file),
    hermes_home: absolute(settings.hermes_home),
  };
}
