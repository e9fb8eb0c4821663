import type { EmbeddedHost } from "@hermes/plugin-sdk/host";
import type { Connection } from "./connection.ts";
import { PLATFORM } from "./declaration.ts";
import type { Seat } from "./incoming.ts";
import type { Journal } from "./journal.ts";
import type { TelegramOptions } from "./options.ts";
import type { Sender, SendOptions } from "./sender.ts";

/** What the parts of one running bot share. */
export interface Surroundings {
  options: TelegramOptions;
  host: EmbeddedHost;
  connection: Connection;
  sender: Sender;
  journal: Journal;
  audioFolder: string;
  warn(message: string): void;
}

/** Whose words a message holds: the agent's in a turn, a plugin's, or with neither the host's. */
export interface Author {
  turn_id?: string;
  session_id?: string;
  plugin?: string | undefined;
}

/** Answers a person, in a group as a reply to their message, and raises `message_sent`. */
export function answer(
  { host, sender }: Surroundings,
  seat: Seat,
  text: string,
  { buttons, ...author }: Author & Pick<SendOptions, "buttons"> = {},
): Promise<string[]> {
  const { chat_id, chat_type, thread_id } = seat;
  return sender.send(seat, text, {
    buttons,
    replyTo: chat_type === "dm" ? undefined : seat.message_id,
    onSent: (message_ids) =>
      host.dispatcher.emit(
        "gateway_platform_event",
        {
          platform: PLATFORM,
          event_type: "message_sent",
          payload: { chat_id, chat_type, thread_id, message_ids, ...author },
        },
        { origin: seat },
      ),
  });
}
