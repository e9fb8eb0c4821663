import { MESSAGE_LIMIT } from "../text/chat.ts";
import type { ChatLog, Turn, UserMessage } from "./chat-log.ts";

/** Progress lines and remarks that a turn may post besides its reply. */
const SIDE_MESSAGES = 8;
/** How long a turn whose end was never reported is taken to have run. */
const LONGEST_TURN_SECONDS = 600;

/** What a chat message is. */
export type Link =
  /**
   * The agent's. `turns` has several entries when more than one may have written it, the likeliest
   * last. `doubtful` means that it may be none of theirs, such as a scheduled post.
   */
  | { kind: "reply"; turns: Turn[]; doubtful: boolean }
  | { kind: "user" }
  | { kind: "plugin"; plugin: string }
  /** It follows a message that started no turn, such as `command`. */
  | { kind: "no_turn"; command?: string | undefined }
  /** It is in a group, whose ids say nothing unless the host reports them. */
  | { kind: "group" }
  /** It is older than the record, or the host says that no turn sent it. */
  | { kind: "unknown" };

function precedingMessage(log: ChatLog, id: number): UserMessage | undefined {
  let found: UserMessage | undefined;
  for (const message of log.messages) {
    const own = Number(message.id);
    if (own < id && (!found || own > Number(found.id))) found = message;
  }
  return found;
}

/** Turns of other topics that were still running, and so may have replied after `message`. */
function parallelTurns(log: ChatLog, message: UserMessage): Turn[] {
  return log.turns.filter(
    (turn) =>
      turn.thread_id !== message.thread_id &&
      Number(turn.message_id) < Number(message.id) &&
      (turn.ended_at ?? turn.at + LONGEST_TURN_SECONDS) > message.at,
  );
}

function locateByRange(log: ChatLog, id: number, scheduledRuns: readonly number[]): Link {
  const message = precedingMessage(log, id);
  if (!message) return { kind: "unknown" };
  const own = log.turns.filter((turn) => turn.message_id === message.id);
  const parallel = parallelTurns(log, message);
  const turns = [...parallel, ...own];
  if (turns.length === 0) return { kind: "no_turn", command: message.command };

  const first = Number(message.id);
  const fromPlugins = log.sent.filter((sent) => Number(sent.id) > first && Number(sent.id) < id);
  const position = id - first - fromPlugins.length;
  const room = turns.reduce(
    (sum, turn) => sum + SIDE_MESSAGES + Math.ceil((turn.reply_chars ?? 1) / MESSAGE_LIMIT),
    0,
  );
  const closedAt = log.messages.find((each) => Number(each.id) > id)?.at ?? Infinity;
  const sharedWithJob = scheduledRuns.some((at) => at >= message.at && at <= closedAt);
  const doubtful = parallel.length > 0 || position > room || (sharedWithJob && position > 1);
  return { kind: "reply", turns, doubtful };
}

/** `exact` says that the host reports the id of every reply, so nothing needs to be inferred. */
export function locate(
  log: ChatLog,
  messageId: string,
  { exact, scheduledRuns }: { exact: boolean; scheduledRuns: readonly number[] },
): Link {
  const sent = log.sent.find(({ id }) => id === messageId);
  if (sent) return { kind: "plugin", plugin: sent.plugin };
  if (log.messages.some(({ id }) => id === messageId)) return { kind: "user" };
  const turn = log.turns.findLast(({ reply_ids }) => reply_ids?.includes(messageId));
  if (turn) return { kind: "reply", turns: [turn], doubtful: false };
  if (log.private === false) return { kind: "group" };
  const inferred = locateByRange(log, Number(messageId), scheduledRuns);
  return exact && inferred.kind === "reply" ? { kind: "unknown" } : inferred;
}
