import { cutText, inlineText, singleLine } from "@hermes/plugin-sdk";
import { type CommandSummary, type EmbeddedHost, parseCommandLine } from "@hermes/plugin-sdk/host";
import type { BotCommand } from "node-telegram-bot-api";
import type { Request } from "./run-turn.ts";
import type { Sessions, Stopped } from "./sessions.ts";
import { answer, type Surroundings } from "./surroundings.ts";

const MOST_MENU_ENTRIES = 100;
const LONGEST_MENU_TEXT = 120;

const BUILT_IN: CommandSummary[] = [
  { name: "new", description: "Start a new conversation" },
  { name: "stop", description: "Stop the answer in progress" },
  { name: "skills", description: "List the skills" },
  { name: "help", description: "List the commands" },
];

/** Telegram's commands have no hyphens. `parseCommandLine` puts them back. */
export function menuOf(host: EmbeddedHost): BotCommand[] {
  const own = host.commands.filter(({ name }) => !BUILT_IN.some((each) => each.name === name));
  return [...BUILT_IN, ...own].slice(0, MOST_MENU_ENTRIES).map(({ name, description }) => ({
    command: name.replaceAll("-", "_"),
    description: cutText(singleLine(description), LONGEST_MENU_TEXT, "…") || name,
  }));
}

function withDropped(text: string, { dropped }: Stopped): string {
  if (dropped === 0) return text;
  return `${text} I also dropped ${dropped} waiting message${dropped === 1 ? "" : "s"}.`;
}

function help({ host }: Surroundings): string {
  const lines = menuOf(host).map(({ command, description }) => `/${command}: ${description}`);
  return ["Write to me, or use a command:", "", ...lines].join("\n");
}

async function listSkills({ host }: Surroundings): Promise<string> {
  const skills = await host.listSkills();
  if (skills.length === 0)
    return "There are no skills yet. Each is a `skills/<name>/SKILL.md` in my home.";
  return skills
    .map(({ name, description }) => `${inlineText(`/${name}`)} ${description}`)
    .join("\n");
}

type BuiltIn = (
  around: Surroundings,
  sessions: Sessions,
  request: Request,
) => string | Promise<string>;

const ACTIONS: Record<string, BuiltIn> = {
  help,
  start: help,
  skills: listSkills,
  new: (_, sessions, { seat }) => withDropped("Started a new conversation.", sessions.reset(seat)),
  stop(_, sessions, { seat }) {
    const stopped = sessions.stop(seat, "Stop requested", "stop_command");
    return withDropped(stopped.wasRunning ? "Stopped." : "Nothing was running.", stopped);
  },
};

/** The turn that `/<skill> …` stands for. Plugins know such a turn by its opening words. */
async function invokeSkill(
  host: EmbeddedHost,
  name: string,
  args: string,
): Promise<string | undefined> {
  const listed = (await host.skills.list()).find((each) => parseCommandLine(each).name === name);
  const skill = listed === undefined ? undefined : await host.skills.view(listed);
  if (!skill) return undefined;
  const opening = `[IMPORTANT: The user has invoked the "${skill.name}" skill, whose text follows.]`;
  return [opening, skill.content, args].filter(Boolean).join("\n\n");
}

/** Runs a slash command without disturbing a turn in progress. Resolves as `Sessions.submit` does. */
export async function runCommand(
  around: Surroundings,
  sessions: Sessions,
  request: Request,
): Promise<boolean> {
  const { host } = around;
  const { seat, text } = request;
  const { name, args } = parseCommandLine(text);
  const call = { origin: seat, format: "chat" } as const;
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
  if (action) {
    host.announceCommand(text, call);
    await answer(around, seat, await action(around, sessions, request));
    return true;
  }
  const result = await host.command(text, call);
  if (result) {
    const plugin = host.dispatcher.plugins.find(({ commands }) => commands?.[name])?.name;
    for (const part of result.parts) await answer(around, seat, part, { plugin });
    return true;
  }
  const invocation = await invokeSkill(host, name, args);
  if (invocation !== undefined) return sessions.submit({ ...request, text: invocation });
  await answer(around, seat, `There is no command ${inlineText(`/${name}`)}. See /help.`);
  return true;
}
