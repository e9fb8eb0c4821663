import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  utimesSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PluginError, storageError, systemErrorCode } from "../errors.ts";
import { withinTime } from "../host/clock.ts";
import { makeFolder } from "./folder.ts";
import { claimantPid, HEARTBEAT_MS, isAbandoned, isClaim, newClaimName } from "./lock-owner.ts";

// A lock is a folder. Each contender puts a claim in it and then looks: whoever is alone holds it.
// A dead holder's claim is removed by its own name, so two rescuers cannot both take its place.

export type LockAttempt = { held: true; release(): void } | { held: false; holderPid?: number };

function quietly(action: () => void): void {
  try {
    action();
  } catch {
    // Somebody else got there first, or the folder is in use again.
  }
}

function findRival(folder: string, ownClaim: string): string | undefined {
  return readdirSync(folder).find((name) => {
    const path = join(folder, name);
    if (name === ownClaim || !isClaim(name, path)) return false;
    if (!isAbandoned(name, path)) return true;
    rmSync(path, { force: true });
    return false;
  });
}

/** Takes the lock at the path `folder` if it is free or its holder has died. It never waits. */
export function tryLock(folder: string): LockAttempt {
  const claim = newClaimName();
  const path = join(folder, claim);
  // A folder that was there before, under an ordinary name, is somebody's own.
  const isLockFolder = folder.endsWith(".lock") || !existsSync(folder);
  const withdraw = (): void => {
    quietly(() => unlinkSync(path));
    if (isLockFolder) quietly(() => rmdirSync(folder));
  };
  try {
    makeFolder(folder);
    closeSync(openSync(path, "wx", 0o600));
    const rival = findRival(folder, claim);
    if (rival !== undefined) {
      withdraw();
      return { held: false, holderPid: claimantPid(rival) };
    }
  } catch (error) {
    withdraw();
    // The last holder removed the folder between our two steps.
    if (systemErrorCode(error) === "ENOENT") return { held: false };
    throw storageError("lock", folder, error);
  }
  const touch = (): void => quietly(() => utimesSync(path, new Date(), new Date()));
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  return {
    held: true,
    release() {
      clearInterval(heartbeat);
      withdraw();
    },
  };
}

const DEFAULT_TIMEOUT_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function heldBy(folder: string, holder: string): PluginError {
  return new PluginError(
    "locked",
    `${folder} is held by ${holder}; let it finish or end it, then try again`,
  );
}

async function acquire(folder: string, deadline: number): Promise<() => void> {
  for (let tries = 1; ; tries++) {
    const attempt = tryLock(folder);
    if (attempt.held) return attempt.release;
    if (performance.now() >= deadline) {
      throw heldBy(folder, attempt.holderPid ? `process ${attempt.holderPid}` : "another process");
    }
    await sleep(1 + Math.random() * Math.min(tries, 20));
  }
}

/** The callers in this process that want one lock. */
interface Line {
  last?: Promise<true>;
  movedAt: number;
}

const lines = new Map<string, Line>();

/**
 * Runs `work` while no other process or caller holds the lock `folder`. It is not re-entrant.
 * `timeoutMs` limits the whole wait. Without it, a caller gives up once its line has not moved for
 * 30 seconds.
 */
export function withLock<T>(
  folder: string,
  work: () => T | Promise<T>,
  { timeoutMs }: { timeoutMs?: number } = {},
): Promise<T> {
  const key = resolve(folder);
  const started = performance.now();
  const line = lines.get(key) ?? { movedAt: started };
  const ahead = line.last;
  const deadline = (): number =>
    timeoutMs === undefined
      ? Math.max(started, line.movedAt) + DEFAULT_TIMEOUT_MS
      : started + timeoutMs;
  const leftMs = (): number =>
    Math.max(0, Math.min(deadline() - performance.now(), LONGEST_TIMER_MS));

  const result = Promise.resolve().then(async () => {
    while (ahead && !(await withinTime<boolean>(ahead, leftMs(), () => false))) {
      if (leftMs() === 0) throw heldBy(folder, "other work in this process");
    }
    const release = await acquire(folder, deadline());
    try {
      return await work();
    } finally {
      release();
      line.movedAt = performance.now();
    }
  });
  // One who gave up must not let those behind it pass those ahead.
  const done: Promise<true> = Promise.allSettled([ahead, result]).then(() => {
    if (line.last === done) lines.delete(key);
    return true;
  });
  line.last = done;
  lines.set(key, line);
  return result;
}
