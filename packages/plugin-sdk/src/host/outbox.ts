import { existsSync, rmSync } from "node:fs";
import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Delivery, Outbox, OutgoingMessage, SentMessage } from "../services.ts";
import { tryLock, withLock } from "../storage/lock.ts";
import { openState, type StateDefinition, type StateStore } from "../storage/state.ts";

const KEEP_SECONDS = 7 * 86_400;
const MOST_WAITING = 1000;
const FIRST_RETRY_SECONDS = 2;
/** Also how soon a message stored by another process is noticed. */
const SLOWEST_RETRY_SECONDS = 60;

interface Entry extends OutgoingMessage {
  id: string;
  key?: string;
  at: number;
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
  file: string;
  /** Absent in a process that can only store messages for another to deliver. */
  send: ((message: OutgoingMessage) => Promise<SentMessage>) | undefined;
  delivered(delivery: Delivery): Promise<void>;
  now(): number;
  background(task: () => Promise<void>): void;
  after(seconds: number, task: () => void): () => void;
}

/** One plugin's durable outbox. Its file exists only while something waits. */
export class DurableOutbox implements Outbox {
  readonly #around: OutboxSurroundings;
  readonly #store: StateStore<Stored>;
  #draining = false;
  #drainAgain = false;
  #retrySeconds = FIRST_RETRY_SECONDS;
  #cancelRetry: (() => void) | undefined;

  constructor(surroundings: OutboxSurroundings) {
    this.#around = surroundings;
    this.#store = openState(surroundings.file, {
      version: 1,
      schema,
      initial: () => ({ waiting: [] }),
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
    return existsSync(this.#around.file) && this.#remove((entry) => entry.key === key);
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
          stuck = existsSync(this.#around.file) && !(await this.#deliverAll());
        }
      } finally {
        this.#draining = false;
        const wait = stuck ? this.#retrySeconds : SLOWEST_RETRY_SECONDS;
        this.#retrySeconds = stuck
          ? Math.min(wait * 2, SLOWEST_RETRY_SECONDS)
          : FIRST_RETRY_SECONDS;
        this.#cancelRetry = this.#around.after(wait, () => this.drain());
      }
    });
  }

  /** Returns whether every message was dealt with. */
  async #deliverAll(): Promise<boolean> {
    const courier = tryLock(`${this.#around.file}.sending`);
    if (!courier.held) return false;
    try {
      // A chat that cannot be reached holds back its own later messages, and no others.
      const unreachable = new Set<string>();
      const chatOf = ({ to }: Entry): string => `${to.platform}:${to.chat_id}`;
      for (;;) {
        const entry = (await this.#store.read()).waiting.find(
          (each) => !unreachable.has(chatOf(each)),
        );
        if (!entry) return unreachable.size === 0;
        const delivery = await this.#attempt(entry);
        if (!delivery) {
          unreachable.add(chatOf(entry));
          continue;
        }
        await this.#around.delivered(delivery);
        await this.#remove(({ id }) => id === entry.id);
      }
    } finally {
      courier.release();
    }
  }

  async #attempt({ to, text, replyTo, key, at }: Entry): Promise<Delivery | undefined> {
    try {
      const sent = await this.#around.send?.({ to, text, replyTo });
      return { key, to, status: "sent", message_ids: sent?.message_ids ?? [] };
    } catch (error) {
      const hopeless = isPluginError(error, "refused") || this.#around.now() - at > KEEP_SECONDS;
      return hopeless ? { key, to, status: "failed", reason: errorMessage(error) } : undefined;
    }
  }

  async #remove(matches: (entry: Entry) => boolean): Promise<boolean> {
    const removed = await this.#store.update((stored) => {
      const before = stored.waiting.length;
      stored.waiting = stored.waiting.filter((entry) => !matches(entry));
      return stored.waiting.length < before;
    });
    await withLock(`${this.#around.file}.lock`, async () => {
      if ((await this.#store.read()).waiting.length === 0)
        rmSync(this.#around.file, { force: true });
    });
    return removed;
  }
}
