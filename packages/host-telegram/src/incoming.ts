import type { Origin } from "@hermes/plugin-sdk";
import type { Chat, Message, User } from "node-telegram-bot-api";
import { PLATFORM } from "./declaration.ts";

/** A person in a chat or topic. */
export interface Seat extends Origin {
  chat_id: string;
  user_id: string;
  message_id: string;
  session_key: string;
}

export interface Incoming {
  seat: Seat;
  /** Kept off the seat, which every plugin sees. */
  names: Pick<Origin, "user_name" | "chat_name">;
  /** Hermes' `message_type`. */
  kind: string;
  text: string;
  /** It is in a private chat, mentions the bot or replies to it. */
  addressed: boolean;
  /** The message that it replies to. */
  quoted: { id: string; text: string | undefined } | undefined;
  audio: { file_id: string; file_size?: number; mime_type?: string } | undefined;
  /** The `event` of `pre_gateway_dispatch`, without the downloaded files. */
  event: Record<string, unknown>;
}

const ATTACHMENTS = [
  "voice",
  "audio",
  "photo",
  "video",
  "document",
  "sticker",
  "location",
] as const;
const COMMAND = /^\/[\w:.-]+(?:@(\w+))?(?=\s|$)/;

export function isCommand(text: string): boolean {
  return COMMAND.test(text);
}

export function chatType({ type, is_forum }: Chat): string {
  if (type === "private") return "dm";
  if (type === "channel") return "channel";
  return is_forum ? "forum" : "group";
}

export function seatOf(message: Message, from: User): Seat {
  const chat_id = String(message.chat.id);
  const user_id = String(from.id);
  // Outside forums, a chain of replies has a thread id too, but it is no place of its own.
  const thread_id = message.is_topic_message ? String(message.message_thread_id) : undefined;
  const chat_type = chatType(message.chat);
  const where =
    chat_type === "dm" ? ["dm", chat_id, thread_id] : ["group", chat_id, thread_id, user_id];
  return {
    ...{ platform: PLATFORM, chat_id, chat_type, thread_id, user_id },
    is_bot: from.is_bot,
    message_id: String(message.message_id),
    session_key: ["agent", "main", PLATFORM, ...where].filter(Boolean).join(":"),
  };
}

function kindOf(message: Message): string | undefined {
  if (message.text !== undefined) return isCommand(message.text) ? "command" : "text";
  return message.video_note ? "video" : ATTACHMENTS.find((kind) => message[kind]);
}

/** Reads a message. A service message, or a command for another bot, gives nothing. */
export function readMessage(message: Message, from: User, bot: User): Incoming | undefined {
  const kind = kindOf(message);
  const written = message.text ?? message.caption ?? "";
  const name = (bot.username ?? "").toLowerCase();
  const target = COMMAND.exec(written)?.[1]?.toLowerCase() ?? name;
  if (kind === undefined || target !== name) return undefined;

  const mention = new RegExp(`(?<!\\w)@${name}\\b`, "i");
  const text = written.replace(new RegExp(`^@${name}[,:]?\\s+`, "i"), "");
  // In a topic, a message that answers nothing "replies" to the topic's opening.
  const original = message.reply_to_message?.forum_topic_created
    ? undefined
    : message.reply_to_message;
  const quoted = original && {
    id: String(original.message_id),
    text: message.quote?.text ?? original.text ?? original.caption,
  };
  const seat = seatOf(message, from);
  const names = {
    chat_name: message.chat.title ?? message.chat.first_name,
    user_name: from.first_name,
  };
  return {
    ...{ seat, names, kind, text, quoted },
    addressed: seat.chat_type === "dm" || mention.test(written) || original?.from?.id === bot.id,
    audio: message.voice ?? message.audio,
    event: {
      text,
      message_type: kind,
      message_id: seat.message_id,
      source: { ...seat, ...names },
      reply_to_message_id: quoted?.id,
      reply_to_text: quoted?.text,
      internal: false,
      timestamp: new Date(message.date * 1000).toISOString(),
    },
  };
}
