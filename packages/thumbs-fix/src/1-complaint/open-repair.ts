import type { Origin } from "@hermes/plugin-sdk";
import type { Turn } from "@hermes/plugin-sdk/turns";
import { PREFER_HINT } from "../3-approval/preferences.ts";
import { say, type Voice } from "../chat/messages.ts";
import { memoryOf } from "../repair/in-memory.ts";
import { inChat, isOpen, type Repair } from "../repair/repair.ts";
import { addRepair, changeBook, readRepairs, replaceRepair } from "../repair/store.ts";
import { type Next, NO_DRAFT, transition } from "../repair/transitions.ts";
import type { Ctx } from "../settings.ts";
import { askOrDraft, nextNeed, type Step } from "./question.ts";

const MOST_CANDIDATES = 20;
const MOST_OPEN_IN_A_CHAT = 20;

export interface Complaint {
  origin: Origin;
  /** The turns that may have written the reply, the likeliest last. */
  turns: readonly Turn[];
  /** The message may be none of theirs, such as a scheduled post. */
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

/** The linked files that the turns opened, each under the name that its skill has as a candidate. */
async function openedFiles(ctx: Ctx, turns: readonly Turn[]): Promise<Repair["opened"]> {
  const all = turns.toReversed().flatMap(({ files = [] }) => files);
  const distinct = new Map(all.map((file) => [JSON.stringify(file), file]));
  const opened = [];
  for (const { skill, file_path } of [...distinct.values()].slice(0, MOST_CANDIDATES)) {
    const found = await ctx.skills.view(skill).catch(() => undefined);
    opened.push({ skill: found?.name ?? skill, file_path });
  }
  return opened.length > 0 ? opened : undefined;
}

async function earlierTurns(ctx: Ctx, origin: Origin, turn: Turn): Promise<Turn[]> {
  const all = await ctx.turns.list(origin);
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
    return refuse(
      `I have no record of the turn behind that reply, so nothing was changed. ${PREFER_HINT}`,
    );

  const own = await existingSkills(ctx, turns);
  const earlier = await earlierTurns(ctx, origin, turn);
  const candidates = own.length > 0 ? own : await existingSkills(ctx, earlier);
  if (candidates.length === 0) {
    if ([...turns, ...earlier].some(({ skills }) => skills.length > 0))
      return refuse(
        `The skill behind that reply no longer exists, so nothing was changed. ${PREFER_HINT}`,
      );
    if (doubtful)
      return refuse(
        `That may be a scheduled post, and I know of no skill behind it. ${PREFER_HINT}`,
      );
  }
  const open = (await readRepairs(ctx)).filter((each) => isOpen(each) && inChat(each, origin));
  if (open.length >= MOST_OPEN_IN_A_CHAT)
    return refuse(
      `${open.length} repairs are open here. Approve or reject some first: /feedback list`,
    );

  const skill = candidates.length === 1 && !doubtful ? candidates[0] : undefined;
  const first = {
    origin,
    reachable: voice === "send",
    turn_id: turn.id,
    thumbs: message_id ? [{ message_id, on: true }] : [],
    candidates,
    caveat: doubtful ? "doubtful" : own.length === 0 ? "earlier" : undefined,
    opened: await openedFiles(ctx, own.length > 0 ? turns : earlier),
    preference: undefined,
    ...NO_DRAFT,
    ...nextNeed(ctx, { skill, feedback, candidates }),
  } satisfies Next;
  const repair = await changeBook(ctx, (book) => {
    const closed = book.repairs.find(({ id }) => id === reopens);
    if (closed) return replaceRepair(book, transition(closed, first));
    return addRepair(book, { ...first, created_at: ctx.now() });
  });
  const { exchangeOfRepair, exchangeOfTurn } = memoryOf(ctx);
  const exchange = exchangeOfTurn.get(turn.id);
  if (exchange) exchangeOfRepair.set(repair.id, exchange);
  return askOrDraft(ctx, voice, repair);
}
