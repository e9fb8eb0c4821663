import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { storageError, tryLock } from "@hermes/plugin-sdk/storage";
import { MEGABYTE, namesIn } from "../files.ts";
import { type Finding, note, ok, problem, problemFrom } from "./findings.ts";

const LOW_SPACE_MB = 50;
const CLAIM = /^\d+-\w+-\w*-\w+$/;
const STUCK_LOCK_MS = 60_000;

function nearestExisting(path: string): string {
  return existsSync(path) || path === dirname(path) ? path : nearestExisting(dirname(path));
}

export function checkSpace(home: string): Finding {
  const { bavail, bsize } = statfsSync(nearestExisting(join(home, "plugin-data")));
  const freeMb = Math.floor((bavail * bsize) / MEGABYTE);
  return freeMb < LOW_SPACE_MB
    ? problem(`the disk has only ${freeMb} MB free`, "free some space")
    : ok(`${freeMb.toLocaleString("en")} MB free`);
}

/** Only a real write shows a full disk or a used-up quota. */
function tryWriting(folder: string): void {
  const probe = join(nearestExisting(folder), `.doctor-${process.pid}`);
  try {
    writeFileSync(probe, Buffer.alloc(4096), { mode: 0o600 });
  } finally {
    if (existsSync(probe)) rmSync(probe);
  }
}

export function checkLock(path: string): Finding[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // Taking a lock clears out its folder, so that must not be tried on a folder of the user's.
  if (!stats?.isDirectory() || !namesIn(path).every((name) => CLAIM.test(name))) return [];
  const claimedMs = Math.min(
    ...namesIn(path).map(
      (claim) => lstatSync(join(path, claim), { throwIfNoEntry: false })?.birthtimeMs || Date.now(),
    ),
  );
  const attempt = tryLock(path);
  if (attempt.held) {
    attempt.release();
    return [note(`cleared the lock ${path}, whose holder had ended`)];
  }
  // A worker keeps its lock for as long as it runs, so a living holder is no fault in itself.
  return Date.now() - claimedMs > STUCK_LOCK_MS
    ? [
        note(
          `process ${attempt.holderPid} holds ${path}`,
          "if commands say that it is locked, end that process",
        ),
      ]
    : [];
}

/** Whether a plugin can write its data, and whether anything holds it up. */
export function checkData(folder: string): Finding[] {
  let path = folder;
  try {
    tryWriting(folder);
    const findings = namesIn(folder).flatMap((name) => {
      path = join(folder, name);
      if (existsSync(path)) accessSync(path, constants.R_OK | constants.W_OK);
      return name.endsWith(".lock") ? checkLock(path) : [];
    });
    return [ok(`can write to ${folder}`), ...findings];
  } catch (error) {
    return [problemFrom(storageError("write", path, error))];
  }
}
