import {
  closeSync,
  openSync,
  readdirSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PluginError, storageError, systemErrorCode } from "../errors.ts";
import { makeFolder } from "./folder.ts";
import { claimantPid, HEARTBEAT_MS, isAbandoned, newClaimName } from "./lock-owner.ts";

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
    if (name === ownClaim) return false;
    const path = join(folder, name);
    if (!isAbandoned(name, path)) return true;
    rmSync(path, { force: true, recursive: true });
    return false;
  });
}

/** Takes the lock at the path `folder` if it is free or its holder has died. It never waits. */
export function tryLock(folder: string): LockAttempt {
  const claim = newClaimName();
  const path = join(folder, claim);
  const withdraw = (): void => {
    quietly(() => unlinkSync(path));
    quietly(() => rmdirSync(folder));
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

async function acquire(folder: string, timeoutMs: number): Promise<() => void> {
  const started = performance.now();
  for (let tries = 1; ; tries++) {
    const attempt = tryLock(folder);
    if (attempt.held) return attempt.release;
    if (performance.now() - started >= timeoutMs) {
      const holder = attempt.holderPid ? `process ${attempt.holderPid}` : "another process";
      throw new PluginError(
        "locked",
        `${folder} is held by ${holder}; let it finish or end it, then try again`,
      );
    }
    await sleep(1 + Math.random() * Math.min(tries, 20));
  }
}

const lastInLine = new Map<string, Promise<unknown>>();

/** Runs `work` while no other process or caller holds the lock `folder`. It is not re-entrant. */
export function withLock<T>(
  folder: string,
  work: () => T | Promise<T>,
  { timeoutMs = 30_000 }: { timeoutMs?: number } = {},
): Promise<T> {
  const result = (lastInLine.get(folder) ?? Promise.resolve()).then(async () => {
    const release = await acquire(folder, timeoutMs);
    try {
      return await work();
    } finally {
      release();
    }
  });
  const leave = (): void => {
    if (lastInLine.get(folder) === done) lastInLine.delete(folder);
  };
  const done = result.then(leave, leave);
  lastInLine.set(folder, done);
  return result;
}
