// Hermes' two terminal front ends, driven as a user would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { matches, type Pattern, waitFor } from "../../mocks/wait.ts";
import type { Hermes } from "./hermes.ts";
import { descendants, killSurvivors } from "./process.ts";

/** Hermes takes an Enter that closely follows text for a line break in a paste. */
const PASTE_WINDOW_MS = 200;

function start(hermes: Hermes, args: string[], env: Record<string, string> = {}) {
  const child = spawn(hermes.build.python, args, {
    cwd: hermes.scratch.root,
    env: { ...hermes.env, ...env },
  });
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk: string) => {
      seen[name] += chunk;
    });
  }
  child.stdin.on("error", () => {});
  const exited = once(child, "exit");
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null && child.pid) {
      const below = descendants(child.pid);
      child.kill("SIGKILL");
      killSurvivors(below);
    }
    await exited;
  };
  const waitForExit = () => waitFor(() => child.exitCode !== null, "Hermes to exit");
  return { stdin: child.stdin, seen, kill, waitForExit };
}

export interface Tui {
  /** Calls a JSON-RPC method, such as `session.create` or `prompt.submit`. */
  call(method: string, params?: object): Promise<Record<string, unknown>>;
  /** The types of the events sent so far, such as `message.complete`. */
  events(): string[];
}

/** Runs `use` against the TUI's Python backend, then closes it as the TUI does on exit. */
export async function withTui(hermes: Hermes, use: (tui: Tui) => Promise<void>): Promise<void> {
  const { stdin, seen, kill, waitForExit } = start(hermes, ["-m", "tui_gateway.entry"]);
  const received = () =>
    seen.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const events = () => received().flatMap(({ params }) => params?.type ?? []);
  let nextId = 1;
  const call: Tui["call"] = async (method, params = {}) => {
    const id = nextId++;
    stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    const find = () => received().find((message) => message.id === id);
    const answer = await waitFor(find, () => `the TUI's answer to ${method}\n${seen.stderr}`);
    if (answer.error) throw new Error(`${method} failed: ${JSON.stringify(answer.error)}`);
    return answer.result;
  };
  try {
    await use({ call, events });
    stdin.end();
    await waitForExit();
  } finally {
    await kill();
  }
}

export interface ClassicCli {
  /** Types a line, and returns what is printed from then until `expected` shows. */
  enter(line: string, expected: Pattern): Promise<string>;
}

/** Runs `use` against the interactive CLI on a pseudo-terminal, then leaves with `/quit`. */
export async function withClassicCli(
  hermes: Hermes,
  use: (cli: ClassicCli) => Promise<void>,
): Promise<void> {
  const onTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
  const { stdin, seen, kill, waitForExit } = start(
    hermes,
    [...onTerminal, hermes.build.bin, "chat", "--cli"],
    { TERM: "xterm", COLUMNS: "120", LINES: "40", PROMPT_TOOLKIT_NO_CPR: "1" },
  );
  const waitForText = (expected: Pattern, from: number) => {
    const screen = () => stripVTControlCharacters(seen.stdout.slice(from));
    const describe = () => `the CLI to print ${expected}. It printed:\n${screen()}${seen.stderr}`;
    return waitFor(() => matches(screen(), expected) && screen(), describe);
  };
  const enter: ClassicCli["enter"] = async (line, expected) => {
    const from = seen.stdout.length;
    stdin.write(line);
    await waitForText(line.split(" ")[0] ?? "", from);
    await sleep(PASTE_WINDOW_MS);
    stdin.write("\r");
    return waitForText(expected, from);
  };
  try {
    await waitForText("❯", 0);
    await use({ enter });
    await enter("/quit", /./);
    await waitForExit();
  } finally {
    await kill();
  }
}
