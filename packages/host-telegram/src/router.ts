import { rm } from "node:fs/promises";
import { setImmediate as nextTick } from "node:timers/promises";
import { errorMessage, inlineText } from "@hermes/plugin-sdk";
import type { Message, MessageReactionUpdated, Update, User } from "node-telegram-bot-api";
import { downloadAudio } from "./audio.ts";
import { runCommand } from "./commands.ts";
import { PLATFORM } from "./declaration.ts";
import { chatType, type Incoming, isCommand, readMessage, seatOf } from "./incoming.ts";
import { Questions } from "./questions.ts";
import { Queues } from "./queues.ts";
import { Sessions } from "./sessions.ts";
import { answer, type Surroundings } from "./surroundings.ts";

/** The kinds of update that this host needs. Telegram sends reactions only when asked. */
export const UPDATE_KINDS = ["message", "edited_message", "message_reaction", "callback_query"];

/** What follows a message's admission. It is wrapped so that the chat's queue does not await it. */
interface Admitted {
  /** `false` if a shutdown cut it short. */
  done: Promise<boolean>;
}

/** Takes the allowed users' updates, in order within each chat, and never holds up the polling. */
export class Router {
  readonly #around: Surroundings;
  readonly #allowed: readonly string[];
  readonly #bot: User;
  readonly #questions: Questions;
  readonly #sessions: Sessions;
  readonly #chats = new Queues();
  readonly #work = new Set<Promise<unknown>>();
  #closed = false;

  constructor(around: Surroundings, allowed: readonly string[], bot: User) {
    this.#around = around;
    this.#allowed = allowed;
    this.#bot = bot;
    this.#questions = new Questions(around);
    this.#sessions = new Sessions(around, this.#questions);
  }

  /** Returns whether the update was ours. Nothing of a stranger's is kept, logged or answered. */
  async take(update: Update): Promise<boolean> {
    if (this.#closed) return false;
    const { journal } = this.#around;
    const isNew = (date: number): Promise<boolean> => journal.claim(`${update.update_id}:${date}`);
    if ("callback_query" in update) {
      const query = update.callback_query;
      if (!this.#allows(query.from) || !this.#questions.owns(query)) return false;
      if (await isNew(query.message?.date ?? 0)) this.#track(this.#questions.press(query));
    } else if ("message_reaction" in update) {
      const reaction = update.message_reaction;
      if (!this.#allows(reaction.user)) return false;
      if (await isNew(reaction.date)) this.#react(reaction, reaction.user, update.update_id);
    } else if ("edited_message" in update) {
      const message = update.edited_message;
      if (!this.#allows(message.from)) return false;
      if (await isNew(message.date)) this.#edit(message, message.from);
    } else if ("message" in update && this.#allows(update.message.from)) {
      const incoming = readMessage(update.message, update.message.from, this.#bot);
      if (!incoming) return false;
      const { chat_id, thread_id, message_id } = incoming.seat;
      const owed = this.#isForUs(incoming) ? { chat_id, thread_id, message_id } : undefined;
      const key = `${update.update_id}:${update.message.date}`;
      if (await journal.claim(key, owed)) this.#track(this.#receive(incoming));
    } else return false;
    return true;
  }

  /** Ends the turns, and resolves when the rest of the work is over. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#sessions.close();
    await this.idle();
  }

  /** Resolves when the updates taken so far are dealt with. */
  async idle(): Promise<void> {
    await Promise.all(this.#work);
  }

  #allows(user: User | undefined): user is User {
    return user !== undefined && this.#allowed.includes(String(user.id));
  }

  #isForUs({ addressed, kind }: Incoming): boolean {
    return addressed || kind === "command" || !this.#around.options.requireMention;
  }

  #track(work: Promise<unknown>): void {
    const tracked = work
      .catch((error) => this.#around.warn(errorMessage(error)))
      .finally(() => this.#work.delete(tracked));
    this.#work.add(tracked);
  }

  async #receive(incoming: Incoming): Promise<void> {
    const { host, journal, sender } = this.#around;
    const { seat } = incoming;
    const files: string[] = [];
    let finished = true;
    sender.remember(seat, seat.message_id);
    try {
      const { done } = await this.#chats.add(seat.chat_id, () => this.#admit(incoming, files));
      finished = await done;
    } catch (error) {
      finished = !this.#closed;
      const reason = this.#around.connection.redact(errorMessage(error));
      await answer(this.#around, seat, `That went wrong: ${inlineText(reason, 300)}`).catch(
        () => [],
      );
      throw error;
    } finally {
      if (finished) await journal.finish(seat);
      // A plugin that consumed the message may still be reading its file.
      if (files.length > 0) await host.dispatcher.idle();
      for (const file of files) await rm(file, { force: true });
    }
  }

  async #admit(incoming: Incoming, files: string[]): Promise<Admitted> {
    if (this.#closed) return { done: Promise.resolve(false) };
    const { host, journal, connection, audioFolder } = this.#around;
    const { audio } = incoming;
    const seat = { ...incoming.seat, session_id: journal.sessionId(incoming.seat.session_key) };
    try {
      if (audio) files.push(await downloadAudio(connection, audio, audioFolder));
    } catch (error) {
      const reason = inlineText(connection.explain(error).message, 300);
      return this.#say(incoming, `I could not fetch that recording: ${reason}`);
    }
    const media_types = files.map(() => audio?.mime_type ?? "audio/ogg");
    const verdict = await host.dispatcher.decide(
      "pre_gateway_dispatch",
      {
        event: { ...incoming.event, media_urls: files, media_types },
        mid_turn: this.#sessions.isBusy(seat),
      },
      { origin: seat },
    );
    if (verdict?.action === "skip") return { done: Promise.resolve(true) };
    const text = verdict?.text ?? incoming.text;
    return this.#route({ ...incoming, seat, text }, files[0], verdict !== undefined);
  }

  #route(request: Incoming, file: string | undefined, rewritten: boolean): Admitted {
    const { seat, kind, text } = request;
    const isWritten = kind === "text" || kind === "command";
    if (isWritten && isCommand(text))
      return { done: runCommand(this.#around, this.#sessions, request) };
    const answered = isWritten && !rewritten && this.#questions.offerText(seat, text);
    if (answered || !(rewritten || this.#isForUs(request))) return { done: Promise.resolve(true) };
    const voiceFile = kind === "voice" && this.#around.options.transcribe ? file : undefined;
    if (!voiceFile && text.trim() === "") {
      // A picture in a group is for the other people.
      if (!request.addressed) return { done: Promise.resolve(true) };
      return this.#say(request, `I cannot open ${kind} messages. Please type it.`);
    }
    if (this.#questions.isOpen(seat)) {
      this.#track(
        answer(this.#around, seat, "I will take that once my question above is answered."),
      );
    }
    return { done: this.#sessions.submit({ ...request, voiceFile }) };
  }

  #say({ seat }: Incoming, text: string): Admitted {
    return { done: answer(this.#around, seat, text).then(() => true) };
  }

  #react(reaction: MessageReactionUpdated, user: User, updateId: number): void {
    const { host, sender } = this.#around;
    const chat_id = String(reaction.chat.id);
    const chat_type = chatType(reaction.chat);
    const message_id = String(reaction.message_id);
    const all = reaction.new_reaction;
    // A paid reaction has no emoji, and would look like a removal.
    if (all.length > 0 && all.every(({ type }) => type === "paid")) return;
    const raise = async (): Promise<void> => {
      // The message may be one part of several, and plugins must learn its id first.
      await sender.drained(chat_id);
      await nextTick();
      const place = { chat_id, chat_type, thread_id: sender.threadOf(chat_id, message_id) };
      const payload = {
        ...{ ...place, message_id },
        emojis: all.flatMap((each) => ("emoji" in each ? each.emoji : [])),
        custom_emoji_ids: all.flatMap((each) =>
          "custom_emoji_id" in each ? each.custom_emoji_id : [],
        ),
        actor_id: String(user.id),
        actor_is_bot: user.is_bot,
        update_id: String(updateId),
      };
      host.dispatcher.emit(
        "gateway_platform_event",
        { platform: PLATFORM, event_type: "reaction", payload },
        {
          origin: { platform: PLATFORM, ...place, user_id: payload.actor_id, is_bot: user.is_bot },
        },
      );
    };
    this.#track(this.#chats.add(chat_id, raise));
  }

  #edit(message: Message, from: User): void {
    const origin = seatOf(message, from);
    const { chat_id, chat_type, thread_id, message_id, user_id: actor_id } = origin;
    const payload = {
      ...{ chat_id, chat_type, thread_id, message_id, actor_id },
      text: message.text ?? message.caption,
      edited_at: new Date((message.edit_date ?? message.date) * 1000).toISOString(),
    };
    const event = { platform: PLATFORM, event_type: "message_edited", payload };
    const { dispatcher } = this.#around.host;
    this.#track(
      this.#chats.add(chat_id, () => dispatcher.emit("gateway_platform_event", event, { origin })),
    );
  }
}
