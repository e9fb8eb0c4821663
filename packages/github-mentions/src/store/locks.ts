import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { makeFolder, storageError, tryLock } from "@hermes/plugin-sdk/storage";
import { PLUGIN, PYTHON_PLUGIN } from "../settings.ts";
import type { Setup } from "../setup.ts";

const TAKEN = 75;

/**
 * Node has no flock. A flock belongs to the open file, not to the process that asked for it, so a
 * child that inherits our descriptor can take it and exit. It then lasts until we close or die.
 */
const FLOCK_SCRIPT = `import fcntl
try: fcntl.flock(0, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError: raise SystemExit(${TAKEN})`;

function runFlock(descriptor: number): Promise<number | null> {
  return new Promise((resolve) => {
    const env = { PATH: process.env.PATH };
    spawn("python3", ["-Ic", FLOCK_SCRIPT], {
      stdio: [descriptor, "ignore", "ignore"],
      env,
      timeout: 20_000,
    })
      .on("error", () => resolve(null))
      .on("exit", resolve);
  });
}

/** Takes the Python watcher's lock and returns its release, or nothing if python3 did not run. */
export async function takeFlock(file: string): Promise<(() => void) | undefined> {
  let descriptor: number;
  try {
    makeFolder(dirname(file));
    descriptor = openSync(file, "a+", 0o600);
  } catch (error) {
    throw storageError("lock", file, error);
  }
  const code = await runFlock(descriptor);
  if (code === 0) return () => closeSync(descriptor);
  closeSync(descriptor);
  if (code !== TAKEN) return undefined;
  throw new PluginError(
    "locked",
    `the Python watcher ${PYTHON_PLUGIN} is running (it holds ${file}); stop or disable it first`,
  );
}

/** Makes this the only worker for its state, and for its bot in this Hermes home. */
export async function takeLocks(setup: Setup): Promise<{ release(): void }> {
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
    const unlock = await takeFlock(`${setup.pythonStateFile}.lock`);
    if (unlock) held.unshift(unlock);
    setup.notice(
      "python-lock",
      !unlock && existsSync(setup.pythonStateFile)
        ? `python3 did not run, so nothing keeps ${PYTHON_PLUGIN} from answering the same mentions. Put python3 on the PATH, or make sure that it is stopped.`
        : undefined,
    );
    return { release };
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
