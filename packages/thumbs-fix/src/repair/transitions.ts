import { PluginError } from "@hermes/plugin-sdk";
import { chatKey } from "@hermes/plugin-sdk/turns";
import {
  carriedFields,
  type InState,
  isProposed,
  isStaged,
  type Proposed,
  type Repair,
  type State,
} from "./repair.ts";

const MOST_FORMER_DIFF_IDS = 20;

/** Starting again goes to the first thing that the repair lacks: a skill, an answer or a draft. */
const AGAIN = ["awaiting-skill", "awaiting-answer", "drafting"] as const;

/** Where each state can lead. A diff that is sent again leads to its own state. */
const TRANSITIONS: Record<State, readonly State[]> = {
  "awaiting-skill": [...AGAIN, "offered", "expired", "rejected", "failed"],
  "awaiting-answer": [...AGAIN, "offered", "expired", "rejected", "failed"],
  drafting: [...AGAIN, "awaiting-approval", "offered", "not-at-fault", "rejected", "failed"],
  "awaiting-approval": [
    ...AGAIN,
    "awaiting-approval",
    "awaiting-owner",
    "applied",
    "rejected",
    "failed",
  ],
  "awaiting-owner": [...AGAIN, "awaiting-owner", "applied", "rejected", "failed"],
  offered: [...AGAIN, "offered", "applied", "rejected"],
  applied: ["undone"],
  undone: [],
  // The host can still carry out a write that was staged before the repair closed.
  rejected: [...AGAIN, "applied"],
  failed: [...AGAIN, "applied"],
  "not-at-fault": AGAIN,
  expired: AGAIN,
};

type AlwaysCarried = "id" | "round" | "origin" | "reachable" | "thumbs" | "candidates" | "edits";

/** A state with the fields that it requires, and any carried fields that change on the way. */
export type Next = {
  [S in State]: Omit<InState<S>, AlwaysCarried> & Partial<Pick<Repair, AlwaysCarried>>;
}[State];

/** Clears the last draft, when it no longer belongs to the repair. */
export const NO_DRAFT = {
  edits: [],
  before: undefined,
  after: undefined,
  linked: undefined,
  warning: undefined,
} satisfies Partial<Repair>;

export function canRedraft(repair: Repair): boolean {
  return TRANSITIONS[repair.state].includes("drafting") && !isStaged(repair);
}

/** Remembers the messages of a diff that closes, so that a late 👍 on one gets an answer. */
function formerDiffIds(
  repair: Proposed,
): Pick<Repair, "former_diff_ids" | "former_owner_diff_ids"> {
  const ids = repair.diff?.flatMap((part) => part ?? []) ?? [];
  const recent = (earlier: string[] = [], added: string[]): string[] =>
    [...earlier, ...added].slice(-MOST_FORMER_DIFF_IDS);
  if (repair.state !== "awaiting-owner")
    return { former_diff_ids: recent(repair.former_diff_ids, ids) };
  const inOwnerChat = ids.map((id) => `${chatKey(repair.owner_chat)}:${id}`);
  return { former_owner_diff_ids: recent(repair.former_owner_diff_ids, inOwnerChat) };
}

/** The repair in its next state, without the fields that belonged to the last one. */
export function transition(repair: Repair, next: Next): Repair {
  if (!TRANSITIONS[repair.state].includes(next.state)) {
    throw new PluginError(
      "refused",
      `repair ${repair.id} is ${repair.state} by now, so it cannot become ${next.state}; see /feedback history`,
    );
  }
  return {
    ...carriedFields.parse(repair),
    ...(isProposed(repair) && next.state !== "applied" && formerDiffIds(repair)),
    ...next,
    round: repair.round + 1,
  };
}
