import { randomUUID } from "node:crypto";
import { errorMessage, type StateStore } from "@hermes/plugin-sdk";
import { openState } from "@hermes/plugin-sdk/storage";
import * as z from "zod";

// Telegram repeats only its last, unconfirmed batch, which holds 100 updates at most.
const MOST_UPDATES = 300;
const MOST_SESSIONS = 1000;

const unfinished = z.object({
  chat_id: z.string(),
  thread_id: z.string().optional(),
  message_id: z.string(),
});

const schema = z.object({
  /** A set, not an offset: Telegram picks a new first id after a quiet week. */
  handled: z.array(z.string()),
  unfinished: z.array(unfinished),
  sessions: z.array(z.object({ key: z.string(), id: z.string(), begun: z.boolean() })),
});

type Stored = z.infer<typeof schema>;
export type Unfinished = z.infer<typeof unfinished>;

const initial = (): Stored => ({ handled: [], unfinished: [], sessions: [] });

/** What the bot must know after a restart. It holds ids, and never anything that was said. */
export class Journal {
  readonly #store: StateStore<Stored>;
  readonly #warn: (message: string) => void;
  #state = initial();
  #saved: Promise<void> = Promise.resolve();
  #isFailing = false;

  constructor(file: string, warn: (message: string) => void) {
    this.#store = openState(file, { version: 1, schema, initial });
    this.#warn = warn;
  }

  /** Returns the messages that the last run took and did not answer. */
  async open(): Promise<Unfinished[]> {
    this.#state = structuredClone(await this.#store.read());
    return [...this.#state.unfinished];
  }

  /** Returns whether the update is new. If so it is on disk, before anything is done about it. */
  async claim(update: string, message?: Unfinished): Promise<boolean> {
    const state = this.#state;
    if (state.handled.includes(update)) return false;
    state.handled = [...state.handled, update].slice(-MOST_UPDATES);
    if (message) state.unfinished.push(message);
    await this.#save();
    return true;
  }

  finish({ chat_id, message_id }: Unfinished): Promise<void> {
    this.#state.unfinished = this.#state.unfinished.filter(
      (each) => each.chat_id !== chat_id || each.message_id !== message_id,
    );
    return this.#save();
  }

  sessionId(key: string): string {
    return this.#state.sessions.find((session) => session.key === key)?.id ?? this.newSession(key);
  }

  newSession(key: string): string {
    const session = { key, id: randomUUID(), begun: false };
    const others = this.#state.sessions.filter((each) => each.key !== key);
    this.#state.sessions = [...others, session].slice(-MOST_SESSIONS);
    void this.#save();
    return session.id;
  }

  /** Notes that a turn begins, and returns whether it is the session's first. */
  beginTurn(key: string): boolean {
    const session = this.#state.sessions.find((each) => each.key === key);
    if (!session || session.begun) return false;
    session.begun = true;
    return true;
  }

  get saved(): Promise<void> {
    return this.#saved;
  }

  /** A full disk must not silence the bot, so it goes on from memory. */
  #save(): Promise<void> {
    this.#saved = this.#saved
      .then(() => this.#store.update((stored) => void Object.assign(stored, this.#state)))
      .then(() => {
        this.#isFailing = false;
      })
      .catch((error) => {
        if (!this.#isFailing) this.#warn(`a restart may repeat an update: ${errorMessage(error)}`);
        this.#isFailing = true;
      });
    return this.#saved;
  }
}
