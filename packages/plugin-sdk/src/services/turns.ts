import type { HookName } from "../hooks/catalog.ts";
import { turnsDir } from "../host/paths.ts";
import type { Origin } from "../origin.ts";
import type { Turn } from "../turns/chat-log.ts";
import type { Link } from "../turns/locate.ts";
import { type Keeper, TurnStore } from "../turns/store.ts";
import { type Reporter, Turns } from "../turns/turns.ts";
import type { Service } from "./service.ts";

/** The home's one record of which chat message belongs to which turn. It holds no text. */
export interface TurnService {
  /** In `pre_gateway_dispatch` and `pre_llm_call`: the chat, even where `ctx.origin` lacks it. */
  readonly origin: Origin;
  /**
   * In `pre_llm_call`, `post_llm_call` and `on_session_end`: the turn, unless it is a subagent's, a
   * background review or a scheduled job. Its `skills` are tracked for a plugin that needs `skills`.
   */
  readonly turn: Turn | undefined;
  /** In `pre_llm_call`: the turn answers a new message, and not, say, a subagent's result. */
  readonly prompted: boolean;
  /** What a message in the chat is: a turn's reply, the user's, or a plugin's. */
  locate(chat: Origin, messageId: string): Promise<Link>;
  /** Whether the chat is a private one, if that is known. */
  isPrivate(chat: Origin): Promise<boolean | undefined>;
  /** The chat's turns, oldest first. */
  list(chat: Origin): Promise<readonly Turn[]>;
}

/** The part of `ctx` that the service is made from. */
export interface Borrower extends Keeper {
  home: string;
  origin: Origin;
  host: { has(feature: "message_ids"): boolean };
}

/** By `ctx.host`. A dispatcher has one, so its plugins share one record. */
const records = new WeakMap<object, { store: TurnStore; turns: Turns }>();

/** The service for one call, with the two methods that `withTurnFeed` uses. */
export class LentTurns implements TurnService {
  origin: Origin;
  turn: Turn | undefined;
  prompted = false;
  readonly #store: TurnStore;
  readonly #turns: Turns;

  constructor(ctx: Borrower) {
    const { home, host, origin } = ctx;
    let record = records.get(host);
    if (!record) {
      const store = new TurnStore(turnsDir(home), ctx, true);
      record = { store, turns: new Turns(store, host.has("message_ids")) };
      records.set(host, record);
    }
    this.#store = record.store;
    this.#turns = record.turns;
    this.origin = origin;
  }

  locate(chat: Origin, messageId: string): Promise<Link> {
    return this.#turns.locate(chat, messageId);
  }

  isPrivate(chat: Origin): Promise<boolean | undefined> {
    return this.#turns.isPrivate(chat);
  }

  list(chat: Origin): Promise<readonly Turn[]> {
    return this.#turns.list(chat);
  }

  flush(): Promise<void> {
    return this.#store.flush();
  }

  async feed(
    hook: HookName,
    event: Record<string, unknown>,
    ctx: Reporter & Keeper,
  ): Promise<void> {
    // The last keeper may have been unloaded, and its timers with it.
    this.#store.keeper = ctx;
    const turns = this.#turns;
    if (hook === "pre_gateway_dispatch") this.origin = await turns.noteMessage(event, ctx);
    else if (hook === "pre_llm_call") Object.assign(this, await turns.begin(event, ctx));
    else if (hook === "post_tool_call") turns.noteSkillView(event);
    else if (hook === "on_skill_lifecycle") turns.noteSkillLoad(event);
    else if (hook === "subagent_start") turns.noteSubagent(event);
    else if (hook === "gateway_platform_event") await turns.noteSent(event);
    else this.turn = await turns.end(event, ctx);
  }
}

export const turnsService: Service<{ turns: TurnService }, never, { ctx: Borrower }> = {
  may: "keep, in plugin-data/_turns, the ids, times, and skill, skill file and command names of the last 200 turns of up to 256 chats, and none of their text",
  isBuiltIn: true,
  lend: ({ ctx }) => ({ turns: new LentTurns(ctx) }),
};
