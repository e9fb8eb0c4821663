import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { storageError, withLock, writeFileAtomically } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import { isTaken, makeOrdinaryFolder, parseJson, readSmallFile } from "../files.ts";
import { interruption } from "../terminal.ts";

// Everything new is made in a work folder, then renamed into place. The renames are written down
// first, so that after a failure or a kill they can be undone.

export const WORK_FOLDER = ".hermes-plugins-work";
export const INSTALL_LOCK = ".hermes-plugins.lock";

const LOCK_WAIT_MS = 120_000;
const journalSchema = z.array(z.tuple([z.string(), z.string()]));

function journalOf(home: string): string {
  return join(home, WORK_FOLDER, "journal.json");
}

function move(from: string, to: string): void {
  try {
    makeOrdinaryFolder(dirname(to));
    renameSync(from, to);
  } catch (error) {
    throw storageError("write", to, error);
  }
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It is in use, or was never made.
  }
}

/** A folder and those above it that do not exist, the deepest first. */
function missingFolders(folder: string): string[] {
  const isThere = existsSync(folder) || folder === dirname(folder);
  return isThere ? [] : [folder, ...missingFolders(dirname(folder))];
}

/** Undoes the renames of a change that was not finished, and deletes the work folder. */
function cleanUp(home: string): void {
  const journal = journalOf(home);
  const text = readSmallFile(journal) ?? "[]";
  const moves = parseJson(text, journalSchema, journal, "delete it, then update the plugins");
  for (const paths of moves.reverse()) {
    const [from, to] = [join(home, paths[0]), join(home, paths[1])];
    if (isTaken(from) || !isTaken(to)) continue;
    move(to, from);
    removeIfEmpty(dirname(to));
  }
  rmSync(journal, { force: true });
  rmSync(join(home, WORK_FOLDER), { recursive: true, force: true });
}

export class Transaction {
  /** A scratch folder on the home's file system. */
  readonly work: string;
  readonly #home: string;
  readonly #moves: [string, string][] = [];
  readonly #isCleaningUp: boolean;

  constructor(home: string, isCleaningUp: boolean) {
    this.#isCleaningUp = isCleaningUp;
    this.#home = home;
    this.work = join(home, WORK_FOLDER);
  }

  move(from: string, to: string): void {
    this.#moves.push([from, to]);
  }

  delete(path: string): void {
    const isPlanned = this.#moves.some(([from]) => from === path);
    if (isTaken(path) && !isPlanned) this.move(path, join(this.work, `old-${this.#moves.length}`));
  }

  replace(path: string, staged: string): void {
    this.delete(path);
    if (isTaken(staged)) this.move(staged, path);
  }

  /** Makes the planned renames, then takes `lastStep`, whose success makes them final. */
  async commit(lastStep?: () => Promise<void>): Promise<void> {
    if (!this.#isCleaningUp) interruption().throwIfAborted();
    const moves = this.#moves.map((paths) => paths.map((path) => relative(this.#home, path)));
    await writeFileAtomically(journalOf(this.#home), JSON.stringify(moves));
    for (const [from, to] of this.#moves) move(from, to);
    await lastStep?.();
    rmSync(journalOf(this.#home));
  }
}

/** Changes a home wholly or not at all, one process at a time. Ctrl+C cancels no clean-up. */
export async function inTransaction<T>(
  home: string,
  change: (transaction: Transaction) => Promise<T>,
  { isCleaningUp = false } = {},
): Promise<T> {
  const created = missingFolders(home);
  const work = async (): Promise<T> => {
    interruption();
    cleanUp(home);
    const transaction = new Transaction(home, isCleaningUp);
    try {
      mkdirSync(transaction.work);
      return await change(transaction);
    } finally {
      cleanUp(home);
    }
  };
  try {
    return await withLock(join(home, INSTALL_LOCK), work, { timeoutMs: LOCK_WAIT_MS });
  } finally {
    removeIfEmpty(join(home, "node-plugins"));
    for (const folder of created) removeIfEmpty(folder);
  }
}
