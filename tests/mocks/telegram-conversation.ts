import type { TelegramMock } from "./telegram.ts";
import type { Entity } from "./telegram-markup.ts";
import { type Chat, type Message, toApiMessage, type User } from "./telegram-types.ts";
import { matches, type Pattern, waitFor } from "./wait.ts";

export type MessageMatch = Pattern | ((message: Message) => boolean);

export interface VoiceOptions {
  caption?: string;
  durationSeconds?: number;
  replyTo?: Message;
}

/** One person in one chat or topic: what they do, and what they see the bot say. */
export class Conversation {
  readonly chat: Chat;
  readonly user: User;
  readonly threadId: number | undefined;
  readonly #mock: TelegramMock;
  #actedAt: number;

  constructor(mock: TelegramMock, chat: Chat, user: User, threadId?: number) {
    this.#mock = mock;
    this.chat = chat;
    this.user = user;
    this.threadId = threadId;
    this.#actedAt = mock.position;
  }

  /** The bot's messages here, oldest first, without deleted ones. */
  get botMessages(): Message[] {
    return this.#mock.messages.filter(
      ({ chat, threadId, from, deleted }) =>
        chat.id === this.chat.id && threadId === this.threadId && from.is_bot && !deleted,
    );
  }

  /** The bot's messages since this person last acted. */
  get replies(): Message[] {
    return this.botMessages.filter((message) => message.sentAt > this.#actedAt);
  }

  send(text: string, options: { replyTo?: Message } = {}): Message {
    return this.#post({ text, entities: entitiesOf(text), ...options });
  }

  /** Sends text, then waits as `waitForMessage` does. */
  ask(text: string, match?: MessageMatch): Promise<Message> {
    this.send(text);
    return this.waitForMessage(match);
  }

  /** Sends a voice note. By default the model mock "hears" a string given here. */
  sendVoice(audio: string | Buffer, options: VoiceOptions = {}): Message {
    const id = `voice-${this.#mock.files.size + 1}`;
    const bytes = typeof audio === "string" ? Buffer.from(`OggS${audio}`) : audio;
    this.#mock.files.set(id, { name: `voice/${id}.oga`, bytes });
    const voice = {
      file_id: id,
      file_unique_id: id,
      duration: options.durationSeconds ?? 3,
      mime_type: "audio/ogg",
      file_size: bytes.length,
    };
    const { caption: text = "", replyTo } = options;
    return this.#post({ text, replyTo, attachment: { voice } });
  }

  edit(message: Message, text: string): void {
    this.#mock.change(message, { text, source: text, entities: entitiesOf(text) });
    this.#act("edited_message", toApiMessage(message));
  }

  /** Sets this person's reaction; no emoji removes it. False if the bot did not ask for these. */
  react(message: Message, ...emojis: string[]): boolean {
    const spell = (list: string[]) => list.map((emoji) => ({ type: "emoji", emoji }));
    const before = message.reactions.get(this.user.id) ?? [];
    message.reactions.set(this.user.id, emojis);
    return this.#act("message_reaction", {
      chat: message.chat,
      message_id: message.id,
      user: this.user,
      date: Math.floor(Date.now() / 1000),
      old_reaction: spell(before),
      new_reaction: spell(emojis),
    });
  }

  /** Presses the inline button whose label matches, or else whose data does. */
  press(message: Message, label: Pattern): void {
    const buttons = message.buttons.flat();
    const button =
      buttons.find(({ text }) => matches(text, label)) ??
      buttons.find(({ callback_data }) => matches(callback_data ?? "", label));
    if (!button) throw new Error(`No button matches ${label} among ${JSON.stringify(buttons)}`);
    this.#act("callback_query", {
      id: `press-${++this.#mock.position}`,
      from: this.user,
      chat_instance: String(this.chat.id),
      message: toApiMessage(message),
      data: button.callback_data,
    });
  }

  /**
   * Waits for a bot message since this person last acted, or since `after`. With `match`, a message
   * edited since then counts too. Strings and patterns are matched against the visible text.
   */
  waitForMessage(
    match?: MessageMatch,
    options: { after?: Message; timeoutMs?: number } = {},
  ): Promise<Message> {
    const since = options.after?.sentAt ?? this.#actedAt;
    const fits = (message: Message) => {
      if (match === undefined) return message.sentAt > since;
      if (message.changedAt <= since || message === options.after) return false;
      return typeof match === "function" ? match(message) : matches(message.text, match);
    };
    const describe = () => {
      const seen = this.botMessages.filter(({ changedAt }) => changedAt > since);
      const texts = seen.map(({ text }) => `\n--- ${text}`).join("") || " nothing";
      return `a message matching ${match ?? "anything"} in chat ${this.chat.id}. It got:${texts}`;
    };
    return waitFor(() => this.botMessages.find(fits), describe, options.timeoutMs);
  }

  #post(fields: Pick<Message, "text"> & Partial<Message>): Message {
    const { chat, user: from, threadId } = this;
    const message = this.#mock.post({ chat, from, threadId, ...fields });
    this.#act("message", toApiMessage(message));
    return message;
  }

  #act(kind: string, payload: unknown): boolean {
    this.#actedAt = this.#mock.position;
    return this.#mock.push(kind, payload);
  }
}

/** As in Telegram, a command's entity ends at a hyphen. */
function entitiesOf(text: string): Entity[] {
  return [...text.matchAll(/(?<=^|\s)(\/\w+(@\w+)?|@\w+)/g)].map((found) => ({
    type: found[0].startsWith("/") ? "bot_command" : "mention",
    offset: found.index,
    length: found[0].length,
  }));
}
