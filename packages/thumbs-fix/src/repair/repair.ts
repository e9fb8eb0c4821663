import type { Origin } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import * as z from "@hermes/plugin-sdk/zod";

export const LONGEST_ANSWER = 4096;

/** The SHA-256 of a version of a skill, which names a file under `snapshots/`. */
const digest = z.string().regex(/^[0-9a-f]{64}$/);
/** Relative to the skill's folder. Without it, the file is SKILL.md. */
const file_path = z.string().optional();
const edit = z.object({ old_string: z.string(), new_string: z.string(), file_path });

/** A chat, and a person in it. */
const party = z.object({
  platform: z.string().optional(),
  chat_id: z.string().optional(),
  thread_id: z.string().optional(),
  user_id: z.string().optional(),
});

const fileWrite = z.object({
  file_path,
  before: digest,
  after: digest,
  /** Set when the write is staged: the host holds it until its own approval command. */
  pending_id: z.string().optional(),
  /** The file as someone else edited it while the write was staged. It is among `kept`. */
  overtaken: digest.optional(),
});

/** A journal entry: stored before a skill is written, and removed once the outcome is known. */
const journalEntry = fileWrite.extend({
  kind: z.enum(["apply", "undo"]),
  /** The files after the first. All of them are written, or none stays so. */
  others: z.array(fileWrite).optional(),
  /** The user has been told that it was cut short, or that the skill changed while it was staged. */
  warned: z.boolean().optional(),
});

/** A request that an applied repair put right, kept with its user's consent. */
export const caseSchema = z.object({
  /** That of its repair, which it can outlive. */
  id: z.number().int().positive(),
  origin: party,
  reachable: z.boolean(),
  skill: z.string(),
  path: z.string(),
  /** The linked files that the model is given beside SKILL.md. */
  files: z.array(z.string()),
  request: z.string(),
  /** Plain words, `/pattern/` or `not /pattern/`. */
  check: z.string(),
  /** A digest of those files as last seen, by which a rewrite is noticed. */
  version: digest,
});

/** What a repair carries from one state to the next. */
export const carriedFields = z.object({
  id: z.number().int().positive(),
  /** Rises with every transition, so that a late answer to an old question is recognised. */
  round: z.number().int(),
  /** The requester: who complained, and where. */
  origin: party,
  /** Messages can be sent to that chat. Otherwise they wait in `unread` for the next command. */
  reachable: z.boolean(),
  unread: z.string().optional(),
  created_at: z.number().optional(),
  turn_id: z.string().optional(),
  /** The messages that got a thumbs-down, and whether it is still on each. */
  thumbs: z.array(z.object({ message_id: z.string(), on: z.boolean() })),
  /** The skills that may be at fault. */
  candidates: z.array(z.string()),
  /** The candidates' linked files that the turn opened. */
  opened: z.array(z.object({ skill: z.string(), file_path: z.string() })).optional(),
  /** They come from an `earlier` turn or a `doubtful` one, or the user has `chosen` the skill. */
  caveat: z.enum(["earlier", "doubtful", "chosen"]).optional(),
  skill: z.string().optional(),
  path: z.string().optional(),
  /** The requester's answer to "What went wrong?". */
  feedback: z.string().optional(),
  /** The latest draft, and SKILL.md without and with it. A closed repair can still show them. */
  edits: z.array(edit),
  before: digest.optional(),
  after: digest.optional(),
  /** The same for each linked file that it changes. */
  linked: z.array(z.object({ file_path: z.string(), before: digest, after: digest })).optional(),
  /** What the draft does to kept cases. */
  warning: z.string().optional(),
  /** In place of a draft: the requester's standing preference. */
  preference: z.string().optional(),
  /** The messages of diffs that are no longer open, in the requester's chat. */
  former_diff_ids: z.array(z.string()).optional(),
  /** The same in owners' chats, each as `<chat>:<message id>`. */
  former_owner_diff_ids: z.array(z.string()).optional(),
  /** Who last approved, rejected or undid it, if that was not the requester. */
  decided_by: party.optional(),
  /** It outlives a rejection, because the host can still carry out a staged write. */
  write: journalEntry.optional(),
  /** Other versions of the skill that were set aside. */
  kept: z.array(digest).optional(),
});

const asking = {
  question: z.object({
    expires_at: z.number(),
    /** Present once it has reached the chat. Only then is a message taken as the answer. */
    message_ids: z.array(z.string()).optional(),
    reminded: z.boolean().optional(),
  }),
};

const shown = {
  /** For each message of the diff, its ids once it is delivered. */
  diff: z.array(z.array(z.string()).nullable()).optional(),
  /** The chat that got the whole diff as a command's reply. */
  printed_in: z.string().optional(),
  /** Why the diff could not be sent. */
  error: z.string().optional(),
};

const proposed = { ...shown, skill: z.string(), before: digest, after: digest };

const written = {
  applied_at: z.number().optional(),
  applied_order: z.number(),
  /** The agent has yet to be told to read the skill again, or that a preference is gone. */
  reread: z.boolean().optional(),
};

function state<const Name extends string, Fields extends z.ZodRawShape>(name: Name, own: Fields) {
  return carriedFields.extend({ state: z.literal(name) }).extend(own);
}

export const repairSchema = z.discriminatedUnion("state", [
  state("awaiting-skill", asking),
  // Without a skill, the answer is offered as a preference.
  state("awaiting-answer", asking),
  // With an `error`, the model call is over and the repair waits for `/feedback retry`.
  state("drafting", { skill: z.string(), feedback: z.string(), error: z.string().optional() }),
  state("awaiting-approval", proposed),
  // A guest has approved, and the diff has gone on to `owner_chat`.
  state("awaiting-owner", { ...proposed, owner_chat: party }),
  // A preference awaits its user. Its message is answered as a diff is.
  state("offered", { ...shown, preference: z.string() }),
  // `fix` says whether the skill still holds the edits. `replaced` is by another repair.
  state("applied", { ...written, fix: z.enum(["present", "lost", "replaced"]).optional() }),
  state("undone", written),
  state("rejected", {}),
  state("failed", { error: z.string().optional() }),
  state("not-at-fault", {}),
  state("expired", {}),
]);

export type Edit = z.infer<typeof edit>;
export type Write = z.infer<typeof journalEntry>;
export type FileWrite = z.infer<typeof fileWrite>;
export type Case = z.infer<typeof caseSchema>;
export type Repair = z.infer<typeof repairSchema>;
export type State = Repair["state"];
export type InState<S extends State> = Extract<Repair, { state: S }>;
/** A question is open. */
export type Asking = InState<"awaiting-skill" | "awaiting-answer">;
/** A diff is open. */
export type Diffed = InState<"awaiting-approval" | "awaiting-owner">;
/** A diff or a preference awaits a verdict. */
export type Proposed = Diffed | InState<"offered">;
/** What a repair does to one file. */
export type FileChange = Pick<Repair, "edits" | "before" | "after"> & Pick<Edit, "file_path">;

/** The files that a repair changes. */
export function filesOf({ edits, before, after, linked = [] }: Repair): FileChange[] {
  const main: Omit<FileChange, "edits"> = { before, after };
  return [main, ...linked]
    .map((file) => ({ ...file, edits: edits.filter((each) => each.file_path === file.file_path) }))
    .filter((file) => file.edits.length > 0 || linked.length === 0);
}

/** The linked files of its skill that the turn opened, or that it changes. */
export function linkedPaths({ skill, opened = [], linked = [] }: Repair): string[] {
  const files = [...opened.filter((each) => each.skill === skill), ...linked];
  return [...new Set(files.map((each) => each.file_path))];
}

export function partsOf(write: Write | undefined): FileWrite[] {
  return write ? [write, ...(write.others ?? [])] : [];
}

export function isAsking(repair: Repair): repair is Asking {
  return repair.state === "awaiting-skill" || repair.state === "awaiting-answer";
}

export function isProposed(repair: Repair): repair is Proposed {
  return ["awaiting-approval", "awaiting-owner", "offered"].includes(repair.state);
}

export function isOpen(repair: Repair): boolean {
  return isAsking(repair) || repair.state === "drafting" || isProposed(repair);
}

export function isApplied(repair: Repair): repair is InState<"applied"> {
  return repair.state === "applied";
}

export function wasApplied(repair: Repair): repair is InState<"applied" | "undone"> {
  return repair.state === "applied" || repair.state === "undone";
}

export function isStaged(repair: Repair): boolean {
  return partsOf(repair.write).some(({ pending_id }) => pending_id !== undefined);
}

export function errorOf(repair: Repair): string | undefined {
  return "error" in repair ? repair.error : undefined;
}

/** The chat that the open diff is sent to. */
export function diffChat(repair: Proposed): Origin {
  return repair.state === "awaiting-owner" ? repair.owner_chat : repair.origin;
}

/** Whether every part of the open diff has reached its chat. */
export function isDelivered({ diff }: Proposed): boolean {
  return !!diff && diff.every((ids) => ids !== null);
}

/** Whether a diff is still owed to a chat. */
export function isUnsent(repair: Repair): boolean {
  return isProposed(repair) && (repair.diff ? !isDelivered(repair) : !repair.printed_in);
}

export function isSameChat(one: Origin | undefined, other: Origin): boolean {
  return one !== undefined && chatKey(one) === chatKey(other);
}

export function inChat(repair: Repair, origin: Origin): boolean {
  return isSameChat(repair.origin, origin);
}

/** Whether `origin` is the requester, in the repair's chat. */
export function isRequester(repair: Repair, origin: Origin): boolean {
  return inChat(repair, origin) && (repair.origin.user_id ?? origin.user_id) === origin.user_id;
}

export function inConversation(repair: Repair, origin: Origin): boolean {
  return isRequester(repair, origin) && repair.origin.thread_id === origin.thread_id;
}

/** For a reaction. In a private chat only one person can react, so the host need not say who. */
export function isFromRequester(repair: Repair, origin: Origin): boolean {
  return origin.user_id === undefined ? inChat(repair, origin) : isRequester(repair, origin);
}
