import type { Upload } from "./http.ts";
import type { Entity } from "./telegram-markup.ts";

export interface User {
  id: number;
  is_bot: boolean;
  first_name: string;
  username: string;
}

export interface Chat {
  id: number;
  type: "private" | "supergroup";
  title?: string;
  first_name?: string;
  is_forum?: boolean;
}

export interface Button {
  text: string;
  callback_data?: string;
  url?: string;
}

/** A message in a chat. The object stays current: an edit changes it in place. */
export interface Message {
  id: number;
  chat: Chat;
  threadId?: number;
  from: User;
  date: number;
  /** What the user sees, after MarkdownV2 or HTML is parsed. */
  text: string;
  /** What the sender passed. */
  source: string;
  parseMode?: string;
  entities: Entity[];
  replyTo?: Message;
  buttons: Button[][];
  /** Earlier texts, oldest first. */
  earlierTexts: string[];
  deleted: boolean;
  /** Emoji by user id. */
  reactions: Map<number, string[]>;
  /** A file that the bot sent. */
  upload?: Upload;
  /** Bot API fields of a user's attachment, such as `voice`. */
  attachment?: Record<string, unknown>;
  /** Positions in the mock's order of events. */
  sentAt: number;
  changedAt: number;
}

export interface Call {
  method: string;
  params: Record<string, unknown>;
  /** When it arrived, by `performance.now()`. */
  atMs: number;
  /** The HTTP status served, once the call is answered. */
  status?: number;
}

export class TelegramError extends Error {
  readonly code: number;
  readonly retryAfterSeconds: number | undefined;

  constructor(code: number, description: string, retryAfterSeconds?: number) {
    super(description);
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export const badRequest = (reason: string): TelegramError =>
  new TelegramError(400, `Bad Request: ${reason}`);

const person = (id: number, name: string): User => ({
  id,
  is_bot: false,
  first_name: name,
  username: name.toLowerCase(),
});

/** Test accounts. The Hermes harness allows the first two. */
export const users = {
  owner: person(1001, "Owner"),
  friend: person(1002, "Friend"),
  stranger: person(1666, "Stranger"),
};

/** A message as the Bot API spells it. */
export function toApiMessage(message: Message, nested = false): Record<string, unknown> {
  const captioned = message.attachment || message.upload;
  const entities = message.entities.length > 0 ? message.entities : undefined;
  return {
    message_id: message.id,
    date: message.date,
    chat: message.chat,
    from: message.from,
    ...(message.threadId && { message_thread_id: message.threadId, is_topic_message: true }),
    ...(captioned
      ? { caption: message.text || undefined, caption_entities: entities }
      : { text: message.text, entities }),
    ...message.attachment,
    ...(message.earlierTexts.length > 0 && { edit_date: Math.floor(Date.now() / 1000) }),
    ...(message.buttons.length > 0 && { reply_markup: { inline_keyboard: message.buttons } }),
    ...(message.replyTo && !nested && { reply_to_message: toApiMessage(message.replyTo, true) }),
  };
}
