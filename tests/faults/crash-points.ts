/** The lock that a process holds during each kind of work. */
export const LOCKS = {
  append: ".tally.lock",
  rotation: ".tally.lock",
  compression: ".tally.history.lock",
  state: "plugin-state.json.lock",
};

export interface CrashPoint {
  kind: keyof typeof LOCKS;
  moment: "before" | "during" | "after";
  call: string;
  /** A pattern for the call's path. */
  path: string;
  /** Whether the data folder's files are as a kill at this point must leave them. */
  leaves(files: string[]): boolean;
}

const LIVE = "tally\\.jsonl$";
const COPY = "tally\\.tmp$";
const PLAIN = "history/tally\\.\\d+\\.jsonl$";
const STATE = "plugin-state\\.json\\.tmp$";

const has = (pattern: string) => (files: string[]) =>
  files.some((file) => new RegExp(pattern).test(file));
const lacks = (pattern: string) => (files: string[]) => !has(pattern)(files);
const hasBothForms = (files: string[]) =>
  files.some(
    (file) => file.endsWith(".gz") && files.includes(`${file.split(".", 2).join(".")}.jsonl`),
  );

const point = (
  kind: CrashPoint["kind"],
  moment: CrashPoint["moment"],
  call: string,
  path: string,
  leaves: CrashPoint["leaves"],
): CrashPoint => ({ kind, moment, call, path, leaves });

/** Where `fixtures/crash-point.mjs` kills Node. */
export const CRASH_POINTS = [
  point("append", "before", "writeSync", LIVE, has(LIVE)),
  point("append", "during", "writeSync", LIVE, has(LIVE)),
  point("append", "after", "writeSync", LIVE, has(LIVE)),
  point("rotation", "before", "renameSync", LIVE, has(LIVE)),
  point("rotation", "after", "renameSync", LIVE, lacks(LIVE)),
  point("rotation", "before", "fchmodSync", LIVE, has(PLAIN)),
  point("compression", "during", "writeFile", COPY, has(COPY)),
  point("compression", "before", "rename", COPY, has(COPY)),
  point("compression", "before", "rmSync", PLAIN, hasBothForms),
  point("state", "during", "writeFile", STATE, has(STATE)),
  point("state", "before", "rename", STATE, has(STATE)),
  point("state", "after", "rename", STATE, lacks(STATE)),
];
