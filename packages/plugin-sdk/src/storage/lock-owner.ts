import { lstatSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { systemErrorCode } from "../errors.ts";

/** A holder that cannot be checked by its process counts as dead after this long without a heartbeat. */
const SILENT_FOR_MS = 20_000;
export const HEARTBEAT_MS = 5000;
const UNKNOWN_START = "0";

function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** On Linux, the tick at which a process started, which tells it from a later one with its id. */
function startOf(pid: number): string {
  const stat = orEmpty(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields[0] === "Z" ? "zombie" : (fields[19] ?? UNKNOWN_START);
}

let self: { machine: string; start: string } | undefined;

/** Process ids mean the same only within one boot of one machine or container. */
function identity(): { machine: string; start: string } {
  self ??= {
    machine: [
      hostname().slice(0, 40),
      orEmpty(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1")).slice(0, 8),
      // Containers can share a host name, but each has a root file system of its own.
      orEmpty(() => {
        const { dev, ino } = statSync("/");
        return `${dev}x${ino}`;
      }),
      // Sandboxes can share even that, but each has a first process of its own.
      startOf(1),
    ]
      .join("")
      .replace(/[^a-z0-9]/gi, ""),
    start: startOf(process.pid),
  };
  return self;
}

/** A file name that says who claims a lock. */
export function newClaimName(): string {
  const { machine, start } = identity();
  return [process.pid, start, machine, Math.random().toString(36).slice(2)].join("-");
}

/** Whether a lock wrote the entry `name`, at `path`: an empty file, named as above. */
export function isClaim(name: string, path: string): boolean {
  if (!/^[1-9]\d*-(?:0|[1-9]\d*)-\d*[a-zA-Z][a-zA-Z\d]*-[a-z\d]+$/.test(name)) return false;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return !!stats?.isFile() && stats.size === 0;
}

export function claimantPid(claim: string): number {
  return Number.parseInt(claim, 10);
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemErrorCode(error) === "EPERM";
  }
}

/** Whether whoever made the claim `name`, at `path`, is gone. */
export function isAbandoned(name: string, path: string): boolean {
  const [, start, machine] = name.split("-");
  const pid = claimantPid(name);
  if (machine === identity().machine) {
    if (!isRunning(pid)) return true;
    const current = startOf(pid);
    if (current !== UNKNOWN_START && start !== UNKNOWN_START) return current !== start;
  }
  const touchedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  return touchedMs === undefined || Math.abs(Date.now() - touchedMs) > SILENT_FOR_MS;
}
