import type { Seat } from "./incoming.ts";
import type { HistoryEntry } from "./options.ts";
import type { Questions } from "./questions.ts";
import { Queues } from "./queues.ts";
import { type Request, RunningTurn } from "./run-turn.ts";
import { answer, type Surroundings } from "./surroundings.ts";

const MOST_WAITING = 50;
const MOST_HISTORY_ENTRIES = 40;
const LONGEST_HISTORY = 60_000;

interface Session {
  history: HistoryEntry[];
  waiting: Set<Request>;
  running?: RunningTurn | undefined;
}

/** What a stop put an end to. */
export interface Stopped {
  wasRunning: boolean;
  dropped: number;
}

/** Drops the oldest exchanges, but never the last one. */
function trimmed(history: HistoryEntry[]): HistoryEntry[] {
  const kept = history.slice(-MOST_HISTORY_ENTRIES);
  const length = (): number => kept.reduce((sum, { content }) => sum + content.length, 0);
  while (kept.length > 2 && length() > LONGEST_HISTORY) kept.splice(0, 2);
  return kept;
}

/** Each session runs one turn at a time. A message sent meanwhile waits, and interrupts nothing. */
export class Sessions {
  readonly #around: Surroundings;
  readonly #questions: Questions;
  readonly #sessions = new Map<string, Session>();
  readonly #queues = new Queues();
  #closed = false;

  constructor(around: Surroundings, questions: Questions) {
    this.#around = around;
    this.#questions = questions;
  }

  /** Resolves once the request is answered or dropped, to `false` if a shutdown cut it short. */
  async submit(request: Request): Promise<boolean> {
    const { seat } = request;
    const session = this.#sessions.get(seat.session_key) ?? { history: [], waiting: new Set() };
    this.#sessions.set(seat.session_key, session);
    if (session.waiting.size >= MOST_WAITING) {
      const text = `${MOST_WAITING} messages are waiting already. Send this one again later, or /stop.`;
      await answer(this.#around, seat, text);
      return true;
    }
    session.waiting.add(request);
    return this.#queues.add(seat.session_key, async () => {
      if (this.#closed) return false;
      if (!session.waiting.delete(request)) return true;
      session.running = new RunningTurn(this.#around, this.#questions, request);
      try {
        const exchange = await session.running.run(session.history);
        session.history = trimmed([...session.history, ...exchange]);
        return exchange.length > 0 || !this.#closed;
      } finally {
        session.running = undefined;
      }
    });
  }

  isBusy({ session_key }: Seat): boolean {
    const session = this.#sessions.get(session_key);
    return !!session && (session.waiting.size > 0 || session.running?.turn.ended === false);
  }

  stop({ session_key }: Seat, reason: string, command: "stop_command" | "new_command"): Stopped {
    const session = this.#sessions.get(session_key);
    const running = session?.running?.turn.ended ? undefined : session?.running;
    const dropped = session?.waiting.size ?? 0;
    session?.waiting.clear();
    running?.turn.stop(reason, command);
    running?.abort();
    return { wasRunning: running !== undefined, dropped };
  }

  /** Stops the session's work, forgets its history and gives it a new id. */
  reset(seat: Seat): Stopped {
    const { host, journal } = this.#around;
    const stopped = this.stop(seat, "Session reset requested", "new_command");
    this.#sessions.delete(seat.session_key);
    const old_session_id = journal.sessionId(seat.session_key);
    const new_session_id = journal.newSession(seat.session_key);
    const fields = {
      platform: seat.platform,
      reason: "new_session",
      old_session_id,
      new_session_id,
    };
    for (const [hook, session_id] of [
      ["on_session_finalize", old_session_id],
      ["on_session_reset", new_session_id],
    ] as const) {
      host.dispatcher.emit(hook, { ...fields, session_id }, { origin: { ...seat, session_id } });
    }
    return stopped;
  }

  close(): void {
    this.#closed = true;
    for (const { running } of this.#sessions.values()) {
      if (!running || running.turn.ended) continue;
      running.turn.fail("shutdown");
      running.abort();
    }
  }
}
