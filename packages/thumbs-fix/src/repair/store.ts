import { join } from "node:path";
import { isRecord, PluginError, perLoad } from "@hermes/plugin-sdk";
import { openState, withLock } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import type { Ctx } from "../settings.ts";
import {
  caseSchema,
  isApplied,
  isAsking,
  isOpen,
  isStaged,
  isUnsent,
  type Repair,
  repairSchema,
  wasApplied,
} from "./repair.ts";
import { type Next, transition } from "./transitions.ts";

const MOST_APPLIED = 200;
const MOST_CLOSED = 100;

const bookSchema = z.object({
  next_id: z.number().int().positive(),
  /** The folders whose Python state has been taken over. */
  imported: z.array(z.string()),
  repairs: z.array(repairSchema),
  cases: z.array(caseSchema).optional(),
});

/** All of `repairs.json`. */
export type Book = z.infer<typeof bookSchema>;

/**
 * Format 1 and the Python plugin let a repair lack what its state requires. Such a one becomes
 * `failed`, which keeps its answer and backups and can be retried.
 */
export function failIfIncomplete(repair: unknown): unknown {
  if (!isRecord(repair) || repairSchema.safeParse(repair).success) return repair;
  return { ...repair, state: "failed", error: "its record was incomplete" };
}

const formatOne = z.looseObject({ repairs: z.array(z.unknown().transform(failIfIncomplete)) });

// Not `state.json`: the Python plugin may have left a file of that name in this very folder.
const stateOf = perLoad((ctx) =>
  openState<Book>(join(ctx.dataDir, "repairs.json"), {
    version: 2,
    schema: bookSchema,
    migrate: (data) => formatOne.parse(data),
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
  // A preference lasts until it is undone.
  const applied = finished
    .filter(isApplied)
    .filter(({ preference }) => !preference)
    .sort((a, b) => a.applied_order - b.applied_order);
  const closed = finished.filter(({ state }) => state !== "applied");
  const old = new Set([...applied.slice(0, -MOST_APPLIED), ...closed.slice(0, -MOST_CLOSED)]);
  from.repairs = from.repairs.filter((each) => !old.has(each));
}

/** Stored repairs are frozen. This puts a copy that can be altered in one's place. */
export function editable<R extends Repair>(book: Book, stored: R): R {
  return Object.isFrozen(stored) ? replaceRepair(book, structuredClone(stored)) : stored;
}

export function replaceRepair<R extends Repair>(book: Book, repair: R): R {
  book.repairs[book.repairs.findIndex(({ id }) => id === repair.id)] = repair;
  return repair;
}

export function addRepair(book: Book, first: Next & Pick<Repair, "origin" | "reachable">): Repair {
  const added = { id: book.next_id, thumbs: [], candidates: [], round: 0, edits: [], ...first };
  book.next_id = Math.max(book.next_id, added.id + 1);
  book.repairs.push(added);
  return added;
}

export function nextAppliedOrder({ repairs }: Book): number {
  return Math.max(0, ...repairs.filter(wasApplied).map((each) => each.applied_order)) + 1;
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

/** Alters one repair within its state, and returns it as it then stands. */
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
 * Moves a repair to another state, and returns it as it then stands. A function chooses the state
 * from the stored repair, or returns nothing to leave it where it is.
 */
export function moveRepair(
  ctx: Ctx,
  id: number,
  next: Next | ((repair: Repair, book: Book) => Next | undefined),
): Promise<Repair> {
  return changeBook(ctx, (book) => {
    const repair = find(book, id);
    const chosen = typeof next === "function" ? next(repair, book) : next;
    return chosen ? replaceRepair(book, transition(repair, chosen)) : repair;
  });
}

/**
 * The work lock: runs one step of a repair while no other runs, in any process, in the order of the calls.
 * Never wait for the model in here, and never call it from a step that holds it already.
 */
export function exclusively<T>(ctx: Ctx, step: () => Promise<T>): Promise<T> {
  return withLock(join(ctx.dataDir, "work.lock"), step);
}
