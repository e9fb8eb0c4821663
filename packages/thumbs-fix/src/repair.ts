import type { Origin } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import * as z from "@hermes/plugin-sdk/zod";

export const LONGEST_ANSWER = 4096;
const MOST_FORMER_DIFF_IDS = 20;

const digest = z.string().regex(/^[0-9a-f]{64}$/);
const edit = z.object({ old_string: z.string(), new_string: z.string() });

/** The journal: stored before a skill is written, and removed once the outcome is known. */
const write = z.object({
  kind: z.enum(["apply", "undo"]),
  before: digest,
  after: digest,
  /** The host holds the write for its own approval. */
  pending_id: z.string().optional(),
  /** The user has been told that it was cut short, or that the skill changed while it was staged. */
  warned: z.boolean().optional(),
  /** What someone else made of the skill while the write was staged. It is among `kept`. */
  overtaken: digest.optional(),
});

const repair = z.object({
  id: z.number().int().positive(),
  state: z.enum([
    "awaiting-skill",
    "awaiting-answer",
    "drafting",
    "awaiting-approval",
    "applied",
    "undone",
    "rejected",
    "failed",
    "not-at-fault",
    "expired",
  ]),
  /** The chat and the requester. */
  origin: z.object({
    platform: z.string().optional(),
    chat_id: z.string().optional(),
    thread_id: z.string().optional(),
    user_id: z.string().optional(),
  }),
  /** Messages can be sent to that chat. Otherwise they wait in `unread` for the next command. */
  reachable: z.boolean(),
  unread: z.string().optional(),
  created_at: z.number().optional(),
  turn_id: z.string().optional(),
  /** The messages that got a thumbs-down, and whether it is still on each. */
  thumbs: z.array(z.object({ message_id: z.string(), on: z.boolean() })),
  candidates: z.array(z.string()),
  /** Why the link between the reply and its skills is less than certain, or the user's own. */
  caveat: z.enum(["earlier", "doubtful", "chosen"]).optional(),
  skill: z.string().optional(),
  path: z.string().optional(),
  feedback: z.string().optional(),
  /** Rises with every question and diff, so that a late answer to an old one is recognised. */
  round: z.number().int(),
  question: z
    .object({
      expires_at: z.number(),
      /** Present once it has reached the chat. Only then is a message taken as the answer. */
      message_ids: z.array(z.string()).optional(),
      reminded: z.boolean().optional(),
    })
    .optional(),
  edits: z.array(edit),
  /** SHA-256 of the skill without and with the edits. Each names a file under `snapshots/`. */
  before: digest.optional(),
  after: digest.optional(),
  /** For each message of the diff, its ids once it is delivered. */
  diff: z.array(z.array(z.string()).nullable()).optional(),
  /** The messages of its latest diffs that were replaced or rejected. */
  former_diff_ids: z.array(z.string()).optional(),
  /** Where the whole diff was given as a command's reply. */
  printed_in: z.string().optional(),
  error: z.string().optional(),
  write: write.optional(),
  /** Other versions of the skill that were set aside. */
  kept: z.array(digest).optional(),
  applied_at: z.number().optional(),
  applied_order: z.number().optional(),
  /** The agent has yet to be told to read the skill again. */
  reread: z.boolean().optional(),
  /** Whether the skill still holds an applied fix. `replaced` is by another repair. */
  fix: z.enum(["present", "lost", "replaced"]).optional(),
});

export const book = z.object({
  next_id: z.number().int().positive(),
  /** The folders whose Python state has been taken over. */
  imported: z.array(z.string()),
  repairs: z.array(repair),
});

export type Edit = z.infer<typeof edit>;
export type Write = z.infer<typeof write>;
export type Repair = z.infer<typeof repair>;
export type Book = z.infer<typeof book>;

export function isAsking({ state }: Repair): boolean {
  return state === "awaiting-skill" || state === "awaiting-answer";
}

export function isOpen(each: Repair): boolean {
  return isAsking(each) || each.state === "drafting" || each.state === "awaiting-approval";
}

export function isStaged(each: Repair): boolean {
  return each.write?.pending_id !== undefined;
}

export function canRedraft(each: Repair): boolean {
  return each.applied_order === undefined && !isStaged(each);
}

/** Whether every part of the current diff has reached the chat. */
export function isDelivered({ diff }: Repair): boolean {
  return !!diff && diff.every((ids) => ids !== null);
}

/** Whether a diff is still owed to the chat. */
export function isUnsent(each: Repair): boolean {
  return each.state === "awaiting-approval" && (each.diff ? !isDelivered(each) : !each.printed_in);
}

export function inChat(each: Repair, origin: Origin): boolean {
  return chatKey(each.origin) === chatKey(origin);
}

/** Whether `origin` is the requester, in the repair's chat. */
export function isRequester(each: Repair, origin: Origin): boolean {
  return inChat(each, origin) && (each.origin.user_id ?? origin.user_id) === origin.user_id;
}

export function inConversation(each: Repair, origin: Origin): boolean {
  return isRequester(each, origin) && each.origin.thread_id === origin.thread_id;
}

/** Leaves the current question or diff behind, and moves to `state`. */
export function moveTo(each: Repair, state: Repair["state"]): void {
  if (each.diff && state !== "applied") {
    const ids = [...(each.former_diff_ids ?? []), ...each.diff.flatMap((part) => part ?? [])];
    each.former_diff_ids = ids.slice(-MOST_FORMER_DIFF_IDS);
  }
  each.state = state;
  each.round++;
  each.question = undefined;
  each.diff = undefined;
  each.printed_in = undefined;
  each.error = undefined;
}

/** Puts a copy that can be altered in a stored repair's place. */
export function editable(within: Book, stored: Repair): Repair {
  if (!Object.isFrozen(stored)) return stored;
  const copy = structuredClone(stored);
  within.repairs[within.repairs.indexOf(stored)] = copy;
  return copy;
}

export function addRepair(
  into: Book,
  fields: Pick<Repair, "state" | "origin" | "reachable"> & Partial<Repair>,
): Repair {
  const added = { id: into.next_id, thumbs: [], candidates: [], round: 0, edits: [], ...fields };
  into.next_id = Math.max(into.next_id, added.id + 1);
  into.repairs.push(added);
  return added;
}
