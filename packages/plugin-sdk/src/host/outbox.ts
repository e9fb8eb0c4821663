import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Delivery, Outbox, OutgoingMessage, SentMessage } from "../services/send.ts";
import { type StateDefinition, type StateStore, stateIn } from "../storage/state.ts";
import { DOCUMENTS, type PluginStore } from "../storage/store.ts";
import { firstMessage } from "../text/first-message.ts";

const KEEP_SECONDS = 7 * 86_400;
const MOST_WAITING = 1000;
const FIRST_RETRY_SECONDS = 2;
/** Also how soon a message stored by another process is noticed. */
const SLOWEST_RETRY_SECONDS = 60;

interface Entry extends OutgoingMessage {
  id: string;
  key?: string;
  at: number;
  /** Of the parts that were sent. `text` is then what remains. */
  message_ids?: string[];
}

interface Stored {
  waiting: Entry[];
}

function isEntry(entry: unknown): entry is Entry {
  return (
    isRecord(entry) &&
    typeof entry.id === "string" &&
    typeof entry.text === "string" &&
    typeof entry.at === "number" &&
    isRecord(entry.to) &&
    typeof entry.to.platform === "string"
  );
}

// Checked by hand so that the dispatcher does not have to load zod.
const schema: StateDefinition<Stored>["schema"] = {
  safeParse: (data: unknown) =>
    isRecord(data) && Array.isArray(data.waiting) && data.waiting.every(isEntry)
      ? { success: true, data: { waiting: data.waiting } }
      : { success: false, error: { issues: [{ path: [], message: "not a list of messages" }] } },
};

export interface OutboxSurroundings {
  store: PluginStore;
  /** Absent in a process that can only store messages for another to deliver. */
  send: ((message: OutgoingMessage) => Promise<SentMessage>) | undefined;
  delivered(delivery: Delivery): Promise<void>;
  now(): number;
  background(task: () => Promise<void>): void;
  defer(task: () => void): void;
  after(seconds: number, task: () => void): () => void;
}

/** One plugin's durable outbox. It is stored only while something waits. */
export class DurableOutbox implements Outbox {
  readonly #around: OutboxSurroundings;
  readonly #store: StateStore<Stored>;
  #draining = false;
  #drainAgain = false;
  #retrySeconds = FIRST_RETRY_SECONDS;
  #cancelRetry: (() => void) | undefined;

  constructor(surroundings: OutboxSurroundings) {
    this.#around = surroundings;
    this.#store = stateIn(surroundings.store.document(DOCUMENTS.outbox), {
      version: 1,
      schema,
      initial: () => ({ waiting: [] }),
      omitInitial: true,
    });
  }

  async add({ to, text, replyTo, key }: OutgoingMessage & { key?: string }): Promise<void> {
    await this.#store.update(({ waiting }) => {
      if (key !== undefined && waiting.some((entry) => entry.key === key)) return;
      if (waiting.length >= MOST_WAITING) {
        throw new PluginError(
          "unavailable",
          `${MOST_WAITING} messages are waiting already; check that the chat platform is connected`,
        );
      }
      const address = { platform: to.platform, chat_id: to.chat_id, thread_id: to.thread_id };
      waiting.push({
        id: crypto.randomUUID(),
        key,
        at: this.#around.now(),
        to: address,
        text,
        replyTo,
      });
    });
    this.drain();
  }

  async cancel(key: string): Promise<boolean> {
    return (await this.#hasWaiting()) && this.#remove((entry) => entry.key === key);
  }

  /** Delivers what waits, in the background, and keeps looking from then on. */
  drain(): void {
    if (!this.#around.send) return;
    this.#drainAgain = true;
    if (this.#draining) return;
    this.#draining = true;
    this.#cancelRetry?.();
    this.#around.background(async () => {
      let stuck = false;
      try {
        while (this.#drainAgain) {
          this.#drainAgain = false;
          stuck = (await this.#hasWaiting()) && !(await this.#deliverAll());
        }
      } finally {
        this.#draining = false;
        const wait = stuck ? this.#retrySeconds : SLOWEST_RETRY_SECONDS;
        this.#retrySeconds = stuck
          ? Math.min(wait * 2, SLOWEST_RETRY_SECONDS)
          : FIRST_RETRY_SECONDS;
        // Deferred, or a replay would look for other processes' messages in every recorded minute.
        const look = (): void => this.#around.defer(() => this.drain());
        this.#cancelRetry = this.#around.after(wait, stuck ? () => this.drain() : look);
      }
    });
  }

  async #hasWaiting(): Promise<boolean> {
    return (await this.#store.read()).waiting.length > 0;
  }

  /** Returns whether every message was dealt with. */
  async #deliverAll(): Promise<boolean> {
    const lease = await this.#around.store.lease(DOCUMENTS.outbox);
    if (!lease) return false;
    try {
      // A chat or topic that cannot be reached holds back its own later messages, and no others.
      const unreachable = new Set<string>();
      const placeOf = ({ to }: Entry): string => `${to.platform}:${to.chat_id}:${to.thread_id}`;
      for (;;) {
        const { waiting } = await this.#store.read();
        const entry = waiting.find((each) => !unreachable.has(placeOf(each)));
        if (!entry) return unreachable.size === 0;
        if (!(await this.#advance(entry))) unreachable.add(placeOf(entry));
      }
    } finally {
      await lease.release();
    }
  }

  /** Sends the next part of a message, or gives the message up. False if it has to wait. */
  async #advance(entry: Entry): Promise<boolean> {
    const { id, to, replyTo, key, at } = entry;
    const { text, rest } = firstMessage(entry.text, to.platform);
    let delivery: Delivery;
    try {
      const sent = await this.#around.send?.({ to, text, replyTo });
      const message_ids = [...(entry.message_ids ?? []), ...(sent?.message_ids ?? [])];
      delivery = { key, to, status: "sent", message_ids };
    } catch (error) {
      if (!isPluginError(error, "refused") && this.#around.now() - at <= KEEP_SECONDS) return false;
      delivery = { key, to, status: "failed", reason: errorMessage(error) };
    }
    if (delivery.status === "sent" && rest !== "") {
      const progress = { text: rest, replyTo: undefined, message_ids: delivery.message_ids };
      await this.#store.update((stored) => {
        stored.waiting = stored.waiting.map((each) =>
          each.id === id ? { ...each, ...progress } : each,
        );
      });
    } else {
      await this.#around.delivered(delivery);
      await this.#remove((each) => each.id === id);
    }
    return true;
  }

  #remove(matches: (entry: Entry) => boolean): Promise<boolean> {
    return this.#store.update((stored) => {
      const before = stored.waiting.length;
      stored.waiting = stored.waiting.filter((entry) => !matches(entry));
      return stored.waiting.length < before;
    });
  }
}
