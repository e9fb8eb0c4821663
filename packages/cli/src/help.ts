import { type BuiltIn, COMMANDS, HOME_OPTIONS, plugin } from "./command-table.ts";
import type { Option } from "./invocation.ts";
import { aligned, PROGRAM } from "./terminal.ts";

function section(heading: string, rows: string[][]): string {
  return [heading, ...aligned(rows).map((line) => `  ${line}`)].join("\n");
}

function optionsSection(options: Record<string, Option>): string {
  const rows = Object.entries(options).map(([name, { short, value, help }]) => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
    help,
  ]);
  return section("Options:", rows);
}

export function usageOf(name: string, { operands }: BuiltIn): string {
  return `${PROGRAM} ${name} [options] ${operands}`.trimEnd();
}

export function commandHelp(name: string, command: BuiltIn): string {
  const options = optionsSection({ ...command.options, ...HOME_OPTIONS });
  return [`Usage: ${usageOf(name, command)}`, `${command.summary}.`, options].join("\n\n");
}

export function generalHelp(): string {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]);
  return [
    `Usage: ${PROGRAM} [options] <command> …`,
    section("Commands:", [...commands, ["<plugin> …", "That plugin's own subcommands"]]),
    optionsSection({ ...HOME_OPTIONS, plugin, version: { help: "Show the version" } }),
    `"${PROGRAM} <command> --help" shows a command's own options.\nExit codes: 0 success, 1 failure, 2 wrong usage.`,
  ].join("\n\n");
}
