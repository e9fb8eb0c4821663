import * as z from "@hermes/plugin-sdk/zod";
import type { Origin } from "../origin.ts";

const turn = z.object({
  /** The host's `turn_id`, or one made up where it gives none. */
  id: z.string(),
  session_id: z.string().optional(),
  thread_id: z.string().optional(),
  /** Who asked. */
  user_id: z.string().optional(),
  /** The user's newest message when it began. Several turns can follow one message. */
  message_id: z.string().optional(),
  at: z.number(),
  ended_at: z.number().optional(),
  /** The skills that it or its subagents loaded. */
  skills: z.array(z.string()),
  /** The linked files of those skills that were opened. */
  files: z.array(z.object({ skill: z.string(), file_path: z.string() })).optional(),
  reply_chars: z.number().optional(),
  /** Known only on a host with `message_ids`. */
  reply_ids: z.array(z.string()).optional(),
});

const userMessage = z.object({
  id: z.string(),
  at: z.number(),
  thread_id: z.string().optional(),
  user_id: z.string().optional(),
  /** A command's name, without its arguments. */
  command: z.string().optional(),
});

export const chatLog = z.object({
  private: z.boolean().optional(),
  messages: z.array(userMessage),
  turns: z.array(turn),
  /** What plugins sent. */
  sent: z.array(z.object({ id: z.string(), plugin: z.string() })),
});

/** One turn of the agent: ids, times and skill names, and nothing that anyone said. */
export type Turn = z.infer<typeof turn>;
export type UserMessage = z.infer<typeof userMessage>;
export type ChatLog = z.infer<typeof chatLog>;

export const MOST_TURNS = 200;
export const MOST_MESSAGES = 400;

/** Names a chat. Everything without a chat id, such as a terminal, shares one name. */
export function chatKey({ platform, chat_id }: Origin): string {
  return chat_id ? `${platform ?? ""}:${chat_id}` : "terminal";
}

export function append<T>(list: T[], item: T, limit: number): void {
  list.push(item);
  if (list.length > limit) list.splice(0, list.length - limit);
}

function onceEach<T extends { id: string }>(items: T[]): T[] {
  return [...new Map(items.map((item) => [item.id, item])).values()];
}

/** One log from several plugins' logs of a chat. Of two copies of a turn, one may lack its skills. */
export function mergeChatLogs(logs: ChatLog[]): ChatLog {
  const byTime = (a: { at: number }, b: { at: number }): number => a.at - b.at;
  const turns = logs.flatMap((log) => log.turns).sort((a, b) => a.skills.length - b.skills.length);
  const byMessage = (a: Turn, b: Turn): number => Number(a.message_id) - Number(b.message_id);
  return {
    private: logs.find((log) => log.private !== undefined)?.private,
    messages: onceEach(logs.flatMap((log) => log.messages))
      .sort(byTime)
      .slice(-MOST_MESSAGES),
    turns: onceEach(turns)
      .sort((a, b) => byTime(a, b) || byMessage(a, b))
      .slice(-MOST_TURNS),
    sent: onceEach(logs.flatMap((log) => log.sent)).slice(-MOST_MESSAGES),
  };
}
