import type { Origin } from "@hermes/plugin-sdk";
import { type Turn, turnsOf } from "@hermes/plugin-sdk/turns";
import { memoryOf } from "./memory.ts";
import { advance, proceed, type Step } from "./question.ts";
import { addRepair, editable, inChat, isOpen, type Repair } from "./repair.ts";
import type { Ctx } from "./settings.ts";
import { say, type Voice } from "./speak.ts";
import { changeBook, readRepairs } from "./store.ts";

const MOST_CANDIDATES = 20;
const MOST_OPEN_IN_A_CHAT = 20;

export interface Complaint {
  origin: Origin;
  /** The turns that may have written the reply, the likeliest last. */
  turns: readonly Turn[];
  doubtful?: boolean;
  /** The message that got the thumbs-down. */
  message_id?: string;
  feedback?: string | undefined;
  /** A closed repair of the same reply, to open again in place of a new one. */
  reopens?: number | undefined;
}

/** The skills that the turns loaded and that still exist, the newest turn's first. */
async function existingSkills(ctx: Ctx, turns: readonly Turn[]): Promise<string[]> {
  const loaded = [...new Set(turns.toReversed().flatMap(({ skills }) => skills))];
  const names = await Promise.all(
    loaded.slice(0, MOST_CANDIDATES).map((name) =>
      ctx.skills.view(name).then(
        (skill) => skill?.name,
        // One that cannot be read stays a candidate: drafting will say what is wrong with it.
        () => name,
      ),
    ),
  );
  return [...new Set(names.filter((name) => name !== undefined))];
}

async function earlierTurns(ctx: Ctx, origin: Origin, turn: Turn): Promise<Turn[]> {
  const all = await turnsOf(ctx).list(origin);
  return all.slice(0, all.indexOf(turn) + 1).filter((each) => each.session_id === turn.session_id);
}

/** Starts a repair of a reply, or says why there is nothing to repair. */
export async function openRepair(ctx: Ctx, voice: Voice, complaint: Complaint): Promise<Step> {
  const { turns, doubtful, message_id, feedback, reopens } = complaint;
  const turn = turns.at(-1);
  const { platform, chat_id, user_id = turn?.user_id } = complaint.origin;
  const origin = { platform, chat_id, thread_id: turn?.thread_id, user_id };
  const refuse = async (text: string): Promise<Step> => ({
    replies: await say(ctx, voice, origin, text),
  });
  if (!turn)
    return refuse("I have no record of the turn behind that reply, so nothing was changed.");

  const own = await existingSkills(ctx, turns);
  const earlier = await earlierTurns(ctx, origin, turn);
  const candidates = own.length > 0 ? own : await existingSkills(ctx, earlier);
  if (candidates.length === 0) {
    return refuse(
      [...turns, ...earlier].some(({ skills }) => skills.length > 0)
        ? "The skill behind that reply no longer exists, so nothing was changed."
        : "That reply used no skill, so there is none to repair. Nothing was changed.",
    );
  }
  const open = (await readRepairs(ctx)).filter((each) => isOpen(each) && inChat(each, origin));
  if (open.length >= MOST_OPEN_IN_A_CHAT)
    return refuse(
      `${open.length} repairs are open here. Approve or reject some first: /feedback list`,
    );

  const fields = {
    origin,
    reachable: voice === "send",
    turn_id: turn.id,
    thumbs: message_id ? [{ message_id, on: true }] : [],
    candidates,
    caveat: doubtful ? "doubtful" : own.length === 0 ? "earlier" : undefined,
    skill: candidates.length === 1 && !doubtful ? candidates[0] : undefined,
    feedback,
  } satisfies Partial<Repair>;
  const repair = await changeBook(ctx, (book) => {
    const closed = book.repairs.find(({ id }) => id === reopens);
    const each = closed
      ? editable(book, closed)
      : addRepair(book, { ...fields, state: "awaiting-skill", created_at: ctx.now() });
    Object.assign(each, fields, { edits: [], before: undefined, after: undefined });
    advance(ctx, each);
    return each;
  });
  const { exchangeOfRepair, exchangeOfTurn } = memoryOf(ctx);
  const exchange = exchangeOfTurn.get(turn.id);
  if (exchange) exchangeOfRepair.set(repair.id, exchange);
  return proceed(ctx, voice, repair);
}
