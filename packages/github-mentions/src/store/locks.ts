import { spawn } from "node:child_process";
import { closeSync, existsSync, fstatSync, openSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder, PluginError, storageError, tryLock } from "@hermes/plugin-sdk";
import { PLUGIN, PYTHON_PLUGIN } from "../settings.ts";
import type { Setup } from "../setup.ts";

const TAKEN = 75;

/**
 * Node has no flock. A flock belongs to the open file, not to the process that asked for it, so a
 * child that inherits our descriptor can take it and exit. It then lasts until we close or die.
 */
const FLOCK_PROGRAMS: readonly (readonly [string, ...string[]])[] = [
  ["flock", "--nonblock", "--conflict-exit-code", `${TAKEN}`, "0"],
  ["perl", "-e", `flock(STDIN, 6) and exit 0; exit($!{EWOULDBLOCK} ? ${TAKEN} : 1)`],
  [
    "python3",
    "-Ic",
    `import fcntl\ntry: fcntl.flock(0, 6)\nexcept BlockingIOError: raise SystemExit(${TAKEN})`,
  ],
];

function exitCode([program, ...args]: readonly [string, ...string[]], descriptor: number) {
  return new Promise<number | null>((resolve) => {
    const env = { PATH: process.env.PATH };
    spawn(program, args, { stdio: [descriptor, "ignore", "ignore"], env, timeout: 20_000 })
      .on("error", () => resolve(null))
      .on("exit", resolve);
  });
}

function isListedAsLocked(descriptor: number): boolean {
  if (!existsSync("/proc/locks")) return false;
  const { ino } = fstatSync(descriptor, { bigint: true });
  return new RegExp(`FLOCK .*:${ino} `).test(readFileSync("/proc/locks", "latin1"));
}

/** Holds or, where nothing can take a flock, watches the lock of the Python plugin's watcher. */
export interface Flock {
  /** Throws if the Python watcher has it. */
  check(): void;
  release(): void;
}

export async function takeFlock(file: string, programs = FLOCK_PROGRAMS): Promise<Flock> {
  let descriptor: number;
  try {
    makeFolder(dirname(file));
    descriptor = openSync(file, "a+", 0o600);
  } catch (error) {
    throw storageError("lock", file, error);
  }
  const release = (): void => closeSync(descriptor);
  const refusal = new PluginError(
    "locked",
    `the Python watcher ${PYTHON_PLUGIN} is running (it holds ${file}); stop or disable it first`,
  );
  let code: number | null = null;
  for (const program of programs) {
    code = await exitCode(program, descriptor);
    if (code === 0) return { check: () => undefined, release };
    if (code === TAKEN) break;
  }
  if (code === TAKEN || isListedAsLocked(descriptor)) {
    release();
    throw refusal;
  }
  const check = (): void => {
    if (isListedAsLocked(descriptor)) throw refusal;
  };
  return { check, release };
}

/** Makes this the only worker for its state, and for its bot in this Hermes home. */
export async function takeLocks(setup: Setup): Promise<Flock> {
  const { stateFolder, hermesHome, settings } = setup;
  const folders = [join(stateFolder, "worker.lock")];
  if (existsSync(hermesHome)) {
    folders.push(join(hermesHome, "plugin-data", PLUGIN, `bot-${settings.bot}.lock`));
  }
  const held: (() => void)[] = [];
  const release = (): void => {
    for (const undo of held.splice(0)) undo();
  };
  try {
    for (const folder of folders) {
      const attempt = tryLock(folder);
      if (!attempt.held) {
        const who = attempt.holderPid ? ` as process ${attempt.holderPid}` : "";
        throw new PluginError(
          "locked",
          `another ${PLUGIN} worker for @${settings.bot} is running${who}; stop it first (the gateway runs one while platforms.github_mentions is enabled)`,
        );
      }
      held.push(attempt.release);
    }
    const flock = await takeFlock(`${setup.pythonStateFile}.lock`);
    held.unshift(flock.release);
    return { check: flock.check, release };
  } catch (error) {
    release();
    throw error;
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === "EPERM";
  }
}
