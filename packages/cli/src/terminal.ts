import { createInterface } from "node:readline";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { PluginError } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";

/** How the user starts this program, for the commands that messages suggest. */
export const PROGRAM =
  process.env.HERMES_PLUGINS_COMMAND ??
  (process.env.npm_lifecycle_event === "npx" ? "npx hermes-plugins" : "hermes-plugins");

export const RESTART = "hermes gateway restart";

// A reader such as `head` may leave early, which must not cut an install short.
process.stdout.on("error", (error) => {
  if (systemErrorCode(error) === "EPIPE") return;
  tell(`cannot write the result: ${error.message}`);
  process.exitCode = 1;
});

/** Writes a line of the result to stdout. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** Writes a message to stderr. */
export function tell(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** Text from a package or a file may not move the cursor. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

/** A word as it must be typed in a shell. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rows as lines whose columns agree. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number): number =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join("  ")
      .trimEnd(),
  );
}

let interrupted: AbortSignal | undefined;

/** From the first call on, Ctrl+C or SIGTERM aborts this signal. A second one ends the process. */
export function interruption(): AbortSignal {
  if (interrupted) return interrupted;
  const controller = new AbortController();
  const stop = (): void => {
    if (controller.signal.aborted) process.exit(1);
    controller.abort(new PluginError("failed", "interrupted"));
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  interrupted = controller.signal;
  return interrupted;
}

/** A pipe that nobody writes to would keep the command, and the home's lock, for ever. */
const PIPED_ANSWER_MS = 5000;

async function nextAnswer(lines: AsyncIterator<string>): Promise<string | undefined> {
  const answer = lines.next().then(({ done, value }) => (done ? undefined : value));
  if (process.stdin.isTTY) return answer;
  // The extra turn reads an answer that came while the process was not running.
  const silence = sleep(PIPED_ANSWER_MS, undefined, { ref: false }).then(() => nextTurn(undefined));
  return Promise.race([answer, silence]);
}

let answers: AsyncIterator<string> | undefined;

/** Returns if the user says yes, and throws otherwise. */
export async function confirm(question: string): Promise<void> {
  const signal = interruption();
  signal.throwIfAborted();
  answers ??= createInterface({ input: process.stdin, signal })[Symbol.asyncIterator]();
  process.stderr.write(`${printable(question)} [y/N] `);
  const answer = await nextAnswer(answers);
  if (answer === undefined || !process.stdin.isTTY) tell("");
  signal.throwIfAborted();
  if (answer === undefined)
    throw new PluginError("refused", "no answer, so nothing was changed; pass --yes to agree");
  if (!/^y(?:es)?$/i.test(answer.trim())) throw new PluginError("refused", "nothing was changed");
}

/** Ends the process once its output is written, whatever timers a plugin left behind. */
export async function exit(code: number): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write("", resolve));
  }
  process.exit(code || process.exitCode);
}
