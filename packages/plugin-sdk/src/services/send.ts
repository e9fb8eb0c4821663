import { PluginError } from "../errors.ts";
import type { Caller, Service } from "./service.ts";

/** Where a chat message goes. Without `chat_id` it goes to the platform's home channel. */
export interface Address {
  platform: string;
  chat_id?: string | undefined;
  thread_id?: string | undefined;
}

export interface OutgoingMessage {
  to: Address;
  /** Markdown. The host splits what is too long for one message. */
  text: string;
  replyTo?: string | undefined;
}

export interface SentMessage {
  /** One id for each part. Empty if the host does not learn them, or if `deferred`. */
  message_ids: string[];
  /** The chat that it reached, when `to` named none. */
  chat_id?: string | undefined;
  /** The host was waiting for this plugin's verdict, so the message goes out after it. */
  deferred?: boolean;
}

/** What became of a message from the outbox. */
export type Delivery = { key: string | undefined; to: Address } & (
  | { status: "sent"; message_ids: string[] }
  | { status: "failed"; reason: string }
);

export interface Outbox {
  /**
   * Stores a message and delivers it in order, at least once, across restarts. It is given up
   * when the host refuses it or after seven days. A message whose `key` is still waiting is not
   * added again. The plugin's `delivered` function learns the outcome.
   */
  add(message: OutgoingMessage & { key?: string }): Promise<void>;
  /** Withdraws the waiting message with this key. Returns whether there was one. */
  cancel(key: string): Promise<boolean>;
}

export interface Sending {
  /** Sends now, or rejects. Nothing is stored. */
  send(message: OutgoingMessage): Promise<SentMessage>;
  outbox: Outbox;
}

export type HostSend = (message: OutgoingMessage, caller: Caller) => Promise<SentMessage>;

/** The running plugin's way of sending, which also tells other plugins of the message. */
export interface Sender {
  sender: { send: HostSend; outbox: Outbox | undefined };
}

export const sendService: Service<Sending, HostSend, Sender> = {
  may: "send chat messages, which wait on disk until they are delivered",
  lend: ({ sender, caller }) => ({
    send: (message) => sender.send(message, caller),
    outbox: sender.outbox as Outbox,
  }),
  overWire: (request) => (message, caller) => request("send", message, caller),
};

export interface FakeMessage extends OutgoingMessage {
  plugin: string;
  message_id: string;
}

export function fakeSend(chats: {
  sent: FakeMessage[];
  offline: boolean;
  nextMessageId(): string;
}): HostSend {
  return async (message, { plugin }) => {
    if (chats.offline) throw new PluginError("unavailable", "the fake host is offline");
    const message_id = chats.nextMessageId();
    chats.sent.push({ ...message, plugin, message_id });
    return { message_ids: [message_id] };
  };
}
