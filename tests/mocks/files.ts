import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { waitFor } from "./wait.ts";

const MOST_TRIES = 50;

/** A new folder, in memory where there is such a place: a sync can take seconds on a busy disk. */
export const quickFolder = (prefix: string): string =>
  mkdtempSync(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), prefix));

/**
 * The wanted files below `folder`, by relative path and sorted. Locks and temporary files come and
 * go while a plugin runs. If one goes, all is read again, so that a file that moved is not missed.
 */
export function readFiles(
  folder: string,
  isWanted: (path: string) => boolean = () => true,
): Map<string, Buffer> {
  for (let tries = 1; ; tries++) {
    try {
      const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
        .filter(isWanted)
        .sort();
      return new Map(paths.map((path) => [path, readFileSync(join(folder, path))]));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT" || tries === MOST_TRIES) throw error;
    }
  }
}

/** The texts of the wanted files below `folder`. */
export const readTexts = (folder: string, isWanted?: (path: string) => boolean): string[] =>
  [...readFiles(folder, isWanted).values()].map(String);

/** Node outlives Hermes to write its last rows, and `rmSync` does not go back for a late file. */
export async function removeFolder(folder: string): Promise<void> {
  await waitFor(() => {
    try {
      rmSync(folder, { recursive: true, force: true });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOTEMPTY") return false;
      throw error;
    }
  }, `the writing in ${folder} to end`);
}
