import type { Call } from "../call.ts";
import type { OutputFormat } from "../context.ts";
import { errorMessage, isPluginError } from "../errors.ts";
import { isNotAnOwner } from "../owners.ts";
import type { Command } from "../plugin.ts";
import type { RunningPlugin } from "./running-plugin.ts";

export interface CommandCall extends Call {
  /** Default `text`. */
  format?: OutputFormat;
  columns?: number;
}

export interface CommandResult {
  /** `usage` means wrong arguments. Unless it is `ok`, `parts` holds the explanation. */
  status: "ok" | "usage" | "failed";
  /** One chat message each. None means silence. */
  parts: string[];
}

/** Splits `/stop_log@my_bot 7d` into the registered name `stop-log` and its arguments. */
export function parseCommandLine(line: string): { name: string; args: string } {
  const text = line.trim();
  const [word = ""] = text.split(/\s/, 1);
  const [name = ""] = word.replace(/^\//, "").split("@", 1);
  return { name: name.toLowerCase().replaceAll("_", "-"), args: text.slice(word.length).trim() };
}

/** What to tell the user about a failure; anything but their own mistake is also reported. */
export function explainFailure(
  running: RunningPlugin,
  where: string,
  error: unknown,
): { status: "usage" | "failed"; message: string } {
  const message = errorMessage(error);
  if (isPluginError(error, "usage")) return { status: "usage", message };
  if (isNotAnOwner(error)) return { status: "failed", message };
  // The caller shows the message, so logging it too would print it twice in a terminal.
  running.report(where, error, "debug");
  const prefix = `${running.plugin.name}: `;
  return { status: "failed", message: message.startsWith(prefix) ? message : prefix + message };
}

function isOwners(ownerOnly: Command<unknown>["ownerOnly"], args: string): boolean {
  const [word = ""] = args.toLowerCase().split(/\s/, 1);
  return typeof ownerOnly === "object" ? ownerOnly.includes(word) : ownerOnly === true;
}

/** Runs a command once the plugin's earlier events are handled, without holding up later ones. */
export async function runCommand(
  running: RunningPlugin,
  name: string,
  args: string,
  call: CommandCall,
): Promise<CommandResult> {
  const command = running.plugin.commands?.[name];
  const { format = "text", columns } = call;
  if ((format === "json" || format === "csv") && !command?.formats?.includes(format)) {
    return { status: "usage", parts: [`/${name} has no ${format} output; leave out --${format}`] };
  }
  await running.caughtUp();
  try {
    const ctx = { ...running.context(call), format, columns };
    if (isOwners(command?.ownerOnly, args)) await ctx.owners.require();
    const reply = await running.enter(() => command?.run(args, ctx));
    return { status: "ok", parts: [reply ?? []].flat().map(String).filter(Boolean) };
  } catch (error) {
    const { status, message } = explainFailure(running, `/${name}`, error);
    return { status, parts: [message] };
  }
}
