import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { HookEvent } from "../hooks/events.ts";
import type { Origin } from "../origin.ts";
import { append, type ChatLog, chatKey, MOST_MESSAGES, MOST_TURNS, type Turn } from "./chat-log.ts";
import { type Link, locate } from "./locate.ts";
import { RecentMap } from "./recent-map.ts";
import type { Held, TurnStore } from "./store.ts";

const MOST_TRACKED = 1024;
const MOST_SKILLS = 20;
const LONGEST_SKILL_NAME = 200;
const MOST_REPLY_IDS = 100;
const SAME_RUN_SECONDS = 0.5;
const SCHEDULED_PLATFORMS = ["cron", "webhook"];
/** How Hermes begins the message that a skill's slash command turns into. */
const INVOKED_SKILL = /\[IMPORTANT: The user has invoked the "([^"\n]{1,200})" skill,/;

type TurnIds = { turn_id?: string | undefined; session_id?: string | undefined };
/** `reporters` are the plugins that have told of the turn's beginning. */
type Tracked = BegunTurn & { chat: Held<ChatLog>; reporters: Set<string> };

/** The part of a plugin's `ctx` that says who reports an event, from where and when. */
export interface Reporter {
  name: string;
  origin: Origin;
  at: number;
}

export interface BegunTurn {
  turn: Turn;
  /** The turn's chat. It is worked out from the sender if the host did not say. */
  origin: Origin;
  /** False when the turn follows no new message that was seen, as after a subagent's result. */
  prompted: boolean;
}

function addSkills({ chat, turn }: Tracked, names: readonly unknown[]): void {
  for (const name of names) {
    if (typeof name !== "string" || name === "" || name.length > LONGEST_SKILL_NAME) continue;
    if (turn.skills.includes(name) || turn.skills.length >= MOST_SKILLS) continue;
    turn.skills.push(name);
    chat.changed();
  }
}

function addFile({ chat, turn }: Tracked, skill: unknown, path: unknown): void {
  if (typeof skill !== "string" || !turn.skills.includes(skill)) return;
  if (typeof path !== "string" || path.length > LONGEST_SKILL_NAME) return;
  const file_path = posix.normalize(path);
  const { files = [] } = turn;
  const isKnown = files.some((each) => each.skill === skill && each.file_path === file_path);
  if (isKnown || [".", "SKILL.md"].includes(file_path) || files.length >= MOST_SKILLS) return;
  turn.files = [...files, { skill, file_path }];
  chat.changed();
}

/**
 * Which turn each chat message belongs to, and which skills each turn loaded. Several plugins may
 * report the same event, each at its own pace, and it is recorded once.
 */
export class Turns {
  readonly #store: TurnStore;
  readonly #exact: boolean;
  readonly #byTurn = new RecentMap<string, Tracked>(MOST_TRACKED);
  readonly #bySession = new RecentMap<string, Tracked>(MOST_TRACKED);
  readonly #byChild = new RecentMap<string, Tracked>(MOST_TRACKED);
  readonly #lastFrom = new RecentMap<string, Origin>(MOST_TRACKED);
  /** Skills that were loaded for a turn that has not begun, by session or by message. */
  readonly #preloaded = new RecentMap<string, string[]>(MOST_TRACKED);

  /** `exact` says that the host reports the id of every reply. */
  constructor(store: TurnStore, exact: boolean) {
    this.#store = store;
    this.#exact = exact;
  }

  /** For `pre_gateway_dispatch`. Returns where the message came from. */
  async noteMessage({ event }: HookEvent<"pre_gateway_dispatch">, ctx: Reporter): Promise<Origin> {
    const id = event?.message_id ?? ctx.origin.message_id;
    const origin: Origin = { ...ctx.origin, ...event?.source, message_id: id };
    if (event?.internal || !origin.chat_id) return origin;
    this.#lastFrom.set(`${origin.platform}:${origin.user_id}`, origin);
    if (event?.auto_skill) this.#preloaded.set(`${chatKey(origin)}:${id}`, [...event.auto_skill]);
    const chat = await this.#chat(origin);
    if (!id || chat.data.messages.some((message) => message.id === id)) return origin;
    const { thread_id, user_id } = origin;
    const message = { id, at: ctx.at, thread_id, user_id, command: event?.command };
    append(chat.data.messages, message, MOST_MESSAGES);
    chat.changed();
    return origin;
  }

  /** For `pre_llm_call`. Returns nothing for a subagent, a background review or a scheduled job. */
  async begin(event: HookEvent<"pre_llm_call">, ctx: Reporter): Promise<BegunTurn | undefined> {
    const { session_id, parent_session_id } = event;
    const platform = event.platform || ctx.origin.platform || "";
    if (SCHEDULED_PLATFORMS.includes(platform)) return void (await this.#noteScheduledRun(ctx));
    if (session_id && parent_session_id === session_id) return undefined;
    if (platform === "subagent" || this.#byChild.has(session_id ?? "")) {
      if (!this.#byChild.has(session_id ?? ""))
        this.noteSubagent({ parent_session_id, child_session_id: session_id });
      return undefined;
    }
    const origin = ctx.origin.chat_id
      ? ctx.origin
      : (this.#lastFrom.get(`${platform}:${event.sender_id}`) ?? ctx.origin);
    const chat = await this.#chat(origin);
    const known = this.#find(event);
    const isRepeat = known?.chat === chat && !known.reporters.has(ctx.name);
    const tracked = isRepeat ? known : this.#addTurn(chat, origin, event, ctx.at);
    tracked.reporters.add(ctx.name);

    const { turn, prompted } = tracked;
    const keys = [origin.session_key, session_id, `${chatKey(origin)}:${turn.message_id}`];
    for (const key of keys.filter((each) => each !== undefined)) {
      addSkills(tracked, this.#preloaded.get(key) ?? []);
      this.#preloaded.delete(key);
    }
    addSkills(tracked, [INVOKED_SKILL.exec(event.user_message?.slice(0, 600) ?? "")?.[1]]);
    return { turn, origin, prompted };
  }

  /** For `post_tool_call` of `skill_view`. */
  noteSkillView(event: HookEvent<"post_tool_call">): void {
    const tracked = this.#byChild.get(event.session_id ?? "") ?? this.#find(event);
    if (!tracked || (event.status ?? "ok") !== "ok") return;
    addSkills(tracked, [event.args?.name]);
    addFile(tracked, event.args?.name, event.args?.file_path);
  }

  /** For `on_skill_lifecycle`. A slash command loads its skills before there is a session. */
  noteSkillLoad({
    action,
    skill_name,
    task_id,
    session_id,
  }: HookEvent<"on_skill_lifecycle">): void {
    if (action !== "loaded" || !skill_name || !task_id || session_id) return;
    const names = this.#preloaded.get(task_id) ?? [];
    append(names, skill_name, MOST_SKILLS);
    this.#preloaded.set(task_id, names);
  }

  /** For `subagent_start`. */
  noteSubagent(event: HookEvent<"subagent_start">): void {
    const parent =
      this.#byChild.get(event.parent_session_id ?? "") ??
      this.#find({ turn_id: event.parent_turn_id, session_id: event.parent_session_id });
    if (parent && event.child_session_id) this.#byChild.set(event.child_session_id, parent);
  }

  /** For `post_llm_call` and `on_session_end`. Returns the turn, if it is one that `begin` gave. */
  async end(
    event: TurnIds & {
      platform?: string | undefined;
      assistant_response_chars?: number | undefined;
    },
    ctx: Reporter,
  ): Promise<Turn | undefined> {
    if (SCHEDULED_PLATFORMS.includes(event.platform ?? "")) await this.#noteScheduledRun(ctx);
    const tracked = this.#find(event);
    if (!tracked) return undefined;
    tracked.turn.ended_at = ctx.at;
    tracked.turn.reply_chars ??= event.assistant_response_chars;
    tracked.chat.changed();
    return tracked.turn;
  }

  /** For `gateway_platform_event`. It heeds `message_sent` only. */
  async noteSent(event: HookEvent<"gateway_platform_event">): Promise<void> {
    const { event_type, platform, payload = {} } = event;
    const { chat_id, plugin, message_ids = [] } = payload;
    if (event_type !== "message_sent" || !chat_id) return;
    const chat = await this.#chat({ platform, chat_id });
    const turn = chat.data.turns.findLast(({ id, session_id }) =>
      payload.turn_id ? id === payload.turn_id : !!session_id && session_id === payload.session_id,
    );
    const unknown = message_ids.filter((id) => !chat.data.sent.some((sent) => sent.id === id));
    if (plugin) for (const id of unknown) append(chat.data.sent, { id, plugin }, MOST_MESSAGES);
    else if (turn)
      turn.reply_ids = [...new Set([...(turn.reply_ids ?? []), ...message_ids])].slice(
        -MOST_REPLY_IDS,
      );
    else return;
    chat.changed();
  }

  async locate(chat: Origin, messageId: string): Promise<Link> {
    const { data } = await this.#store.chat(chatKey(chat));
    const scheduledRuns = (await this.#store.scheduledRuns()).data.times;
    return locate(data, messageId, { exact: this.#exact, scheduledRuns });
  }

  /** Whether the chat is a private one, if that is known. */
  async isPrivate(chat: Origin): Promise<boolean | undefined> {
    if (chat.chat_type) return chat.chat_type === "dm";
    return (await this.#store.chat(chatKey(chat))).data.private;
  }

  /** The chat's turns, oldest first. */
  async list(chat: Origin): Promise<readonly Turn[]> {
    return (await this.#store.chat(chatKey(chat))).data.turns;
  }

  /** Writes what is waiting. Call it from the plugin's `stop`. */
  flush(): Promise<void> {
    return this.#store.flush();
  }

  #addTurn(
    chat: Held<ChatLog>,
    origin: Origin,
    event: HookEvent<"pre_llm_call">,
    at: number,
  ): Tracked {
    const { session_id } = event;
    const { thread_id } = origin;
    const user_id = origin.user_id ?? (event.sender_id || undefined);
    const message_id = this.#request(chat.data, { ...origin, user_id }, at);
    const prompted = !message_id || !chat.data.turns.some((turn) => turn.message_id === message_id);
    const id = event.turn_id || randomUUID();
    const turn: Turn = { id, session_id, thread_id, user_id, message_id, at, skills: [] };
    append(chat.data.turns, turn, MOST_TURNS);
    chat.changed();
    const tracked = { chat, turn, origin, prompted, reporters: new Set<string>() };
    this.#byTurn.set(id, tracked);
    this.#bySession.set(session_id ?? "", tracked);
    return tracked;
  }

  async #chat(origin: Origin): Promise<Held<ChatLog>> {
    const chat = await this.#store.chat(chatKey(origin));
    if (origin.chat_type) chat.data.private = origin.chat_type === "dm";
    return chat;
  }

  #find({ turn_id, session_id }: TurnIds): Tracked | undefined {
    return turn_id ? this.#byTurn.get(turn_id) : this.#bySession.get(session_id ?? "");
  }

  /** The message that a turn answers. The host's own word counts only when it is news. */
  #request(
    log: ChatLog,
    { message_id, thread_id, user_id }: Origin,
    at: number,
  ): string | undefined {
    const known = log.messages.some(({ id }) => id === message_id);
    const newest = log.messages.findLast(
      (message) => message.thread_id === thread_id && (message.user_id ?? user_id) === user_id,
    );
    if (!message_id || Number(message_id) < Number(newest?.id)) {
      const unanswered = known && !log.turns.some((turn) => turn.message_id === message_id);
      return unanswered && this.#exact ? message_id : newest?.id;
    }
    if (!known) append(log.messages, { id: message_id, at, thread_id, user_id }, MOST_MESSAGES);
    return message_id;
  }

  async #noteScheduledRun(ctx: Reporter): Promise<void> {
    const runs = await this.#store.scheduledRuns();
    if (runs.data.times.some((at) => Math.abs(at - ctx.at) < SAME_RUN_SECONDS)) return;
    append(runs.data.times, ctx.at, MOST_MESSAGES);
    runs.changed();
  }
}
