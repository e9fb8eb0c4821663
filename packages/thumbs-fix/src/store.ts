import { createHash } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  openState,
  PluginError,
  perLoad,
  readUpTo,
  withLock,
  writeFileAtomically,
} from "@hermes/plugin-sdk";
import {
  type Book,
  book,
  editable,
  isAsking,
  isOpen,
  isStaged,
  isUnsent,
  type Repair,
} from "./repair.ts";
import type { Ctx } from "./settings.ts";

const MOST_APPLIED = 200;
const MOST_CLOSED = 100;
const LARGEST_COPY_BYTES = 16 * 1024 * 1024;

// Not `state.json`: the Python plugin may have left a file of that name in this very folder.
const stateOf = perLoad((ctx) =>
  openState<Book>(join(ctx.dataDir, "repairs.json"), {
    version: 1,
    schema: book,
    initial: () => ({ next_id: 1, imported: [], repairs: [] }),
    frozenItems: true,
  }),
);

export function readBook(ctx: Ctx): Promise<Book> {
  return stateOf(ctx).read();
}

export async function readRepairs(ctx: Ctx): Promise<readonly Repair[]> {
  return (await readBook(ctx)).repairs;
}

export async function readRepair(ctx: Ctx, id: number): Promise<Repair> {
  return find(await readBook(ctx), id);
}

function find({ repairs }: Book, id: number): Repair {
  const found = repairs.find((each) => each.id === id);
  if (!found) throw new PluginError("usage", `There is no repair ${id}. See /feedback history.`);
  return found;
}

function hasUnfinishedWork({ repairs }: Book): boolean {
  return repairs.some(
    (each) =>
      isAsking(each) ||
      (each.write && (isStaged(each) || !each.write.warned)) ||
      (each.state === "drafting" && !each.error) ||
      isUnsent(each),
  );
}

function forgetOldest(from: Book): void {
  const finished = from.repairs.filter((each) => !isOpen(each) && !each.write);
  const applied = finished
    .filter(({ state }) => state === "applied")
    .sort((a, b) => (a.applied_order ?? 0) - (b.applied_order ?? 0));
  const closed = finished.filter(({ state }) => state !== "applied");
  const old = new Set([...applied.slice(0, -MOST_APPLIED), ...closed.slice(0, -MOST_CLOSED)]);
  from.repairs = from.repairs.filter((each) => !old.has(each));
}

/** The stored repairs in `current` are frozen. Pass one through `editable` to alter it. */
export function changeBook<T>(ctx: Ctx, change: (current: Book) => T): Promise<T> {
  return stateOf(ctx).update((current) => {
    const was = hasUnfinishedWork(current);
    const count = current.repairs.length;
    const result = change(current);
    if (current.repairs.length > count) forgetOldest(current);
    if (hasUnfinishedWork(current) !== was) ctx.resumeAfterRestart(!was);
    return result;
  });
}

/** Alters one repair, and returns it as it then stands. */
export function changeRepair(
  ctx: Ctx,
  id: number,
  change: (repair: Repair, current: Book) => void,
): Promise<Repair> {
  return changeBook(ctx, (current) => {
    const repair = editable(current, find(current, id));
    change(repair, current);
    return repair;
  });
}

/**
 * Runs one step of a repair while no other runs, in any process, in the order of the calls.
 * Never wait for the model in here, and never call it from a step that holds it already.
 */
export function exclusively<T>(ctx: Ctx, step: () => Promise<T>): Promise<T> {
  return withLock(join(ctx.dataDir, "work.lock"), step);
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function snapshotPath(ctx: Ctx, digest: string): string {
  return join(ctx.dataDir, "snapshots", `${digest}.md`);
}

/** A skill's file or a copy of one, unless it is unreadable or far larger than a skill can be. */
export function readSkillText(file: string): string | undefined {
  try {
    return readUpTo(file, LARGEST_COPY_BYTES)?.toString();
  } catch {
    return undefined;
  }
}

/** A stored version of a skill, unless it is missing or no longer has that digest. */
export async function readSnapshot(
  ctx: Ctx,
  digest: string | undefined,
): Promise<string | undefined> {
  if (digest === undefined) return undefined;
  const text = readSkillText(snapshotPath(ctx, digest));
  return text !== undefined && sha256(text) === digest ? text : undefined;
}

/** Stores a version of a skill, reads it back, and returns its digest. */
export async function saveSnapshot(ctx: Ctx, text: string): Promise<string> {
  const digest = sha256(text);
  if ((await readSnapshot(ctx, digest)) !== undefined) return digest;
  const file = snapshotPath(ctx, digest);
  await writeFileAtomically(file, text, { locked: true });
  if ((await readSnapshot(ctx, digest)) !== undefined) return digest;
  throw new PluginError("storage", `the backup ${file} did not read back; check the disk`);
}

/** Deletes the versions that no repair refers to any more. */
export async function pruneSnapshots(ctx: Ctx): Promise<void> {
  const used = new Set(
    (await readRepairs(ctx)).flatMap(({ before, after, write, kept = [] }) => [
      before,
      after,
      write?.before,
      write?.after,
      ...kept,
    ]),
  );
  for (const name of await readdir(join(ctx.dataDir, "snapshots")).catch(() => [])) {
    const digest = /^([0-9a-f]{64})\.md$/.exec(name)?.[1];
    if (digest && !used.has(digest)) await rm(snapshotPath(ctx, digest), { force: true });
  }
}
