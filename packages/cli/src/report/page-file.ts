import { closeSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { PluginError } from "@hermes/plugin-sdk";
import { PAGE_MARK } from "@hermes/report";
import { isTaken } from "../files.ts";
import { userPath } from "../home.ts";

function startOf(file: string): string {
  const bytes = Buffer.alloc(PAGE_MARK.length);
  const descriptor = openSync(file, "r");
  try {
    return bytes.toString("utf8", 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

/** Where `--html given` may write: a free name, an empty file or an earlier report. */
export function pagePath(given: string): string {
  const path = userPath(given);
  if (!isTaken(path)) return path;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && (stats.size === 0 || startOf(path) === PAGE_MARK))
    return realpathSync(path);
  throw new PluginError(
    "refused",
    `${path} exists and is not a report, so it was left alone; give another name`,
  );
}
