// The Bot API methods that a bot calls, apart from polling.
import type { Upload } from "./http.ts";
import type { TelegramMock } from "./telegram.ts";
import { type Entity, renderMarkup } from "./telegram-markup.ts";
import { type Button, badRequest, type Message, toApiMessage } from "./telegram-types.ts";

type Params = Record<string, unknown>;
type Method = (mock: TelegramMock, params: Params) => unknown;

const TEXT_LIMIT = 4096;
const CAPTION_LIMIT = 1024;
const CALLBACK_DATA_LIMIT_BYTES = 64;

/** Form bodies carry objects and lists as JSON text. */
export const decoded = <T>(value: unknown): T | undefined =>
  (typeof value === "string" ? JSON.parse(value) : (value ?? undefined)) as T | undefined;

function chatOf(mock: TelegramMock, params: Params) {
  const chat = mock.chats.get(Number(params.chat_id));
  if (!chat) throw badRequest("chat not found");
  return chat;
}

function messageOf(mock: TelegramMock, params: Params, action: string): Message {
  const message = mock.find(chatOf(mock, params).id, Number(params.message_id));
  if (!message) throw badRequest(`message to ${action} not found`);
  return message;
}

function contentOf(params: Params, field: "text" | "caption") {
  const source = String(params[field] ?? "");
  const parseMode = params.parse_mode ? String(params.parse_mode) : undefined;
  let rendered: ReturnType<typeof renderMarkup>;
  try {
    rendered = renderMarkup(source, parseMode);
  } catch (error) {
    throw badRequest((error as Error).message);
  }
  if (field === "text" && !rendered.text.trim()) throw badRequest("message text is empty");
  if (rendered.text.length > (field === "text" ? TEXT_LIMIT : CAPTION_LIMIT)) {
    throw badRequest(field === "text" ? "message is too long" : "message caption is too long");
  }
  const entities = decoded<Entity[]>(params.entities) ?? rendered.entities;
  return { source, parseMode, text: rendered.text, entities, buttons: buttonsOf(params) };
}

function buttonsOf(params: Params): Button[][] {
  const rows = decoded<{ inline_keyboard?: Button[][] }>(params.reply_markup)?.inline_keyboard;
  const tooLong = (button: Button) =>
    Buffer.byteLength(button.callback_data ?? "") > CALLBACK_DATA_LIMIT_BYTES;
  if (rows?.flat().some(tooLong)) throw badRequest("BUTTON_DATA_INVALID");
  return rows ?? [];
}

function send(mock: TelegramMock, params: Params, upload?: Upload) {
  const chat = chatOf(mock, params);
  const reply = decoded<Params>(params.reply_parameters) ?? {
    ...params,
    message_id: params.reply_to_message_id,
  };
  const replyTo = mock.find(chat.id, Number(reply.message_id));
  if (reply.message_id && !replyTo && String(reply.allow_sending_without_reply) !== "true") {
    throw badRequest("message to be replied not found");
  }
  const threadId = Number(params.message_thread_id) || replyTo?.threadId;
  const content = contentOf(params, upload ? "caption" : "text");
  return toApiMessage(mock.post({ chat, from: mock.bot, threadId, replyTo, upload, ...content }));
}

function sendFile(field: string): Method {
  return (mock, params) => {
    const value = params[field];
    const upload = typeof value === "string" ? params[value.replace("attach://", "")] : value;
    if (!upload) throw badRequest(`there is no ${field} in the request`);
    return send(mock, params, upload as Upload);
  };
}

function edit(mock: TelegramMock, params: Params, change: Partial<Message>) {
  const message = messageOf(mock, params, "edit");
  if (!message.from.is_bot) throw badRequest("message can't be edited");
  const look = ({ text, entities, buttons }: Message) => JSON.stringify([text, entities, buttons]);
  if (look({ ...message, ...change }) === look(message)) {
    throw badRequest("message is not modified");
  }
  return toApiMessage(mock.change(message, change));
}

const accept: Method = () => true;

export const methods: Record<string, Method> = {
  getMe: (mock) => ({ ...mock.bot, can_join_groups: true, can_read_all_group_messages: true }),
  getWebhookInfo: () => ({ url: "", has_custom_certificate: false, pending_update_count: 0 }),
  deleteWebhook: (mock, params) => {
    if (String(params.drop_pending_updates) === "true") mock.dropPendingUpdates();
    return true;
  },
  setMyCommands: (mock, params) => {
    const commands = decoded<TelegramMock["commands"]>(params.commands) ?? [];
    if (commands.length > 100) throw badRequest("BOT_COMMANDS_TOO_MUCH");
    if (commands.some(({ command }) => !/^[a-z0-9_]{1,32}$/.test(command))) {
      throw badRequest("BOT_COMMAND_INVALID");
    }
    mock.commands = commands;
    return true;
  },
  getMyCommands: (mock) => mock.commands,
  getChat: (mock, params) => ({
    ...chatOf(mock, params),
    accent_color_id: 0,
    max_reaction_count: 11,
    accepted_gift_types: {
      unlimited_gifts: false,
      limited_gifts: false,
      unique_gifts: false,
      premium_subscription: false,
      gifts_from_channels: false,
    },
  }),
  getFile: (mock, params) => {
    const id = String(params.file_id);
    const file = mock.files.get(id);
    if (!file) throw badRequest("invalid file_id");
    return { file_id: id, file_unique_id: id, file_size: file.bytes.length, file_path: file.name };
  },
  sendMessage: (mock, params) => send(mock, params),
  sendDocument: sendFile("document"),
  sendPhoto: sendFile("photo"),
  sendVoice: sendFile("voice"),
  sendAudio: sendFile("audio"),
  editMessageText: (mock, params) => edit(mock, params, contentOf(params, "text")),
  editMessageReplyMarkup: (mock, params) => edit(mock, params, { buttons: buttonsOf(params) }),
  deleteMessage: (mock, params) => {
    messageOf(mock, params, "delete").deleted = true;
    return true;
  },
  setMessageReaction: (mock, params) => {
    const emojis = (decoded<{ emoji: string }[]>(params.reaction) ?? []).map(({ emoji }) => emoji);
    messageOf(mock, params, "react").reactions.set(mock.bot.id, emojis);
    return true;
  },
  answerCallbackQuery: accept,
  deleteMyCommands: accept,
  sendChatAction: accept,
  sendMessageDraft: accept,
  setMyShortDescription: accept,
};
