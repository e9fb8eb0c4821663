import { execFileSync, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../../", import.meta.url));

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  timeoutMs?: number;
}

export interface RunResult {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, for messages. */
  output: string;
}

/** Starts a program. `ended` settles when it has exited. */
export function start(command: string, args: string[], options: RunOptions = {}) {
  const { input = "", timeoutMs = 240_000, ...rest } = options;
  const child = spawn(command, args, { ...rest, timeout: timeoutMs, killSignal: "SIGKILL" });
  const text = { stdout: "", stderr: "", output: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk: string) => {
      text[name] += chunk;
      text.output += chunk;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const ended = new Promise<RunResult>((done, fail) => {
    child.on("error", fail).on("close", (code) => done({ code, ...text }));
  });
  return { child, ended };
}

/** Runs a program to its end without blocking the mocks, which live in this process. */
export function run(command: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
  return start(command, args, options).ended;
}

export function succeeded(result: RunResult, what: string): RunResult {
  if (result.code !== 0) throw new Error(`${what} exited with ${result.code}:\n${result.output}`);
  return result;
}

export interface ProcessInfo {
  pid: number;
  parentPid: number;
  rssKb: number;
  command: string;
}

function liveProcesses(): ProcessInfo[] {
  const table = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,rss=,stat=,args="], {
    encoding: "utf8",
    maxBuffer: 64 * 1024 * 1024,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parentPid: Number(row[2]),
    rssKb: Number(row[3]),
    command: row[4] ?? "",
  }));
}

export function descendants(pid: number, all = liveProcesses()): ProcessInfo[] {
  return all
    .filter(({ parentPid }) => parentPid === pid)
    .flatMap((child) => [child, ...descendants(child.pid, all)]);
}

/** False for a zombie too, which a container without an init process never reaps. */
export const isRunning = (pid: number): boolean => liveProcesses().some((each) => each.pid === pid);

/** Kills those of `processes` that still run the same command. */
export function killSurvivors(processes: ProcessInfo[]): void {
  for (const { pid, command } of liveProcesses()) {
    if (!processes.some((each) => each.pid === pid && each.command === command)) continue;
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It ended by itself in the meantime.
    }
  }
}
