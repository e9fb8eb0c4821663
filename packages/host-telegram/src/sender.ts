import { PluginError } from "@hermes/plugin-sdk";
import type { InlineKeyboardButton } from "node-telegram-bot-api";
import { type Connection, statusOf } from "./connection.ts";
import { render, type Styled, split, unstyled } from "./markup.ts";
import { Queues } from "./queues.ts";

const MOST_REMEMBERED_MESSAGES = 10_000;

export interface Place {
  chat_id: string;
  thread_id?: string | undefined;
}

export interface SendOptions {
  replyTo?: string | undefined;
  /** Shown under the last part. */
  buttons?: InlineKeyboardButton[][] | undefined;
  /** Told the ids of the parts that arrived, even if a later one failed. */
  onSent?(ids: string[]): void;
}

/** Sends Markdown of any length, one whole message after another in each chat. */
export class Sender {
  readonly #connection: Connection;
  readonly #queues = new Queues();
  /** A reaction names no topic, so it is looked up from the message. */
  readonly #threads = new Map<string, string>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  send(place: Place, markdown: string, options: SendOptions = {}): Promise<string[]> {
    return this.#queues.add(place.chat_id, async () => {
      const ids: string[] = [];
      try {
        await this.#sendParts(place, split(render(markdown)), options, ids);
        return ids;
      } catch (error) {
        const explained = this.#connection.explain(error);
        if (ids.length === 0) throw explained;
        // Whoever tried again would repeat the parts that arrived.
        throw new PluginError("refused", `only its start was sent: ${explained.message}`);
      } finally {
        if (ids.length > 0) options.onSent?.(ids);
      }
    });
  }

  drained(chatId: string): Promise<void> {
    return this.#queues.drained(chatId);
  }

  remember({ chat_id, thread_id }: Place, messageId: string): void {
    if (thread_id === undefined) return;
    this.#threads.set(`${chat_id}:${messageId}`, thread_id);
    const [oldest = ""] = this.#threads.keys();
    if (this.#threads.size > MOST_REMEMBERED_MESSAGES) this.#threads.delete(oldest);
  }

  threadOf(chatId: string, messageId: string): string | undefined {
    return this.#threads.get(`${chatId}:${messageId}`);
  }

  async #sendParts(
    place: Place,
    parts: Styled[],
    options: SendOptions,
    ids: string[],
  ): Promise<void> {
    for (const [index, part] of parts.entries()) {
      const buttons = index === parts.length - 1 ? options.buttons : undefined;
      const replyTo = ids.length === 0 ? options.replyTo : undefined;
      try {
        const { message_id } = await this.#connection.call((api, signal) =>
          api.sendMessage(
            {
              chat_id: place.chat_id,
              message_thread_id: Number(place.thread_id) || undefined,
              text: part.text,
              entities: part.entities.length > 0 ? part.entities : undefined,
              link_preview_options: { is_disabled: true },
              reply_markup: buttons && { inline_keyboard: buttons },
              reply_parameters: replyTo
                ? { message_id: Number(replyTo), allow_sending_without_reply: true }
                : undefined,
            },
            signal,
          ),
        );
        ids.push(String(message_id));
        this.remember(place, String(message_id));
      } catch (error) {
        if (statusOf(error) !== 400 || part.entities.length === 0) throw error;
        await this.#sendParts(place, split(unstyled(part)), { replyTo, buttons }, ids);
      }
    }
  }
}
