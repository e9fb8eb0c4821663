import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "@hermes/plugin-sdk/zod";
import { errorMessage } from "../errors.ts";
import { openState, type StateDefinition } from "../storage/state.ts";
import { type ChatLog, chatLog, mergeChatLogs } from "./chat-log.ts";
import { RecentMap } from "./recent-map.ts";

const MOST_CHATS = 256;
const WRITE_DELAY_SECONDS = 1;
const CHAT_FILE = /^[0-9a-f]{24}\.json$/;

/** A kind of file. `merge` joins the copies that plugins kept of it. */
type Kind<Data> = StateDefinition<Data> & { merge(copies: Data[]): Data };

/** The plugin whose log and timers the store uses at the moment. */
export interface Keeper {
  log: { warn(message: string): void };
  after(seconds: number, task: () => Promise<void>): () => void;
}

const CHAT: Kind<ChatLog> = {
  version: 1,
  schema: chatLog,
  initial: () => ({ messages: [], turns: [], sent: [] }),
  merge: mergeChatLogs,
};

const SCHEDULED: Kind<{ times: number[] }> = {
  version: 1,
  schema: z.object({ times: z.array(z.number()) }),
  initial: () => ({ times: [] }),
  merge: (copies) => ({
    times: [...new Set(copies.flatMap(({ times }) => times))].sort((a, b) => a - b),
  }),
};

/** A file's data in memory. Call `changed` after altering it. */
export interface Held<Data> {
  data: Data;
  changed(): void;
}

/**
 * One small file for each chat, so a turn costs the same however many chats there are. Writing
 * is put off for a second, which keeps it out of the hooks that a host waits for.
 */
export class TurnStore {
  keeper: Keeper;
  readonly #isShared: boolean;
  readonly #folder: string;
  readonly #chats = new RecentMap<string, Promise<Held<ChatLog>>>(MOST_CHATS);
  readonly #unwritten = new Map<string, () => Promise<unknown>>();
  #scheduled: Promise<Held<{ times: number[] }>> | undefined;
  #cancelWrite: (() => void) | undefined;

  /** A shared store starts each file from the copies in the plugins' own `turns/` folders. */
  constructor(folder: string, keeper: Keeper, isShared = false) {
    this.keeper = keeper;
    this.#folder = folder;
    this.#isShared = isShared;
  }

  chat(key: string): Promise<Held<ChatLog>> {
    const held =
      this.#chats.get(key) ??
      this.#load(`${createHash("sha256").update(key).digest("hex").slice(0, 24)}.json`, CHAT);
    this.#chats.set(key, held);
    return held;
  }

  /** When scheduled jobs ran. Their posts arrive between the agent's replies. */
  scheduledRuns(): Promise<Held<{ times: number[] }>> {
    this.#scheduled ??= this.#load("scheduled.json", SCHEDULED);
    return this.#scheduled;
  }

  async flush(): Promise<void> {
    this.#cancelWrite?.();
    this.#cancelWrite = undefined;
    const writes = [...this.#unwritten];
    this.#unwritten.clear();
    const grows = writes.some(([file]) => !existsSync(file));
    const failures: unknown[] = [];
    for (const [, write] of writes) await write().catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
    if (grows) await this.#prune();
  }

  async #load<Data extends object>(name: string, definition: Kind<Data>): Promise<Held<Data>> {
    const file = join(this.#folder, name);
    let data: Data;
    try {
      data = structuredClone(
        this.#isShared && !existsSync(file)
          ? await this.#pluginsCopies(name, definition)
          : await openState(file, definition).read(),
      );
    } catch (error) {
      this.keeper.log.warn(`${errorMessage(error)}. Until then, its turns are kept in memory only`);
      return { data: definition.initial(), changed: () => undefined };
    }
    const write = (): Promise<unknown> =>
      openState(file, definition).update((stored) => Object.assign(stored, data));
    return {
      data,
      changed: () => {
        this.#unwritten.set(file, write);
        this.#cancelWrite ??= this.keeper.after(WRITE_DELAY_SECONDS, () => this.flush());
      },
    };
  }

  async #pluginsCopies<Data>(name: string, kind: Kind<Data>): Promise<Data> {
    const root = dirname(this.#folder);
    const files = (await readdir(root).catch(() => [])).map((plugin) =>
      join(root, plugin, "turns", name),
    );
    const copies: Data[] = [];
    for (const file of files.filter((each) => existsSync(each))) {
      await openState(file, kind)
        .read()
        .then(
          (copy) => copies.push(copy),
          (error) => this.keeper.log.warn(errorMessage(error)),
        );
    }
    return kind.merge(copies);
  }

  async #prune(): Promise<void> {
    const names = (await readdir(this.#folder)).filter((name) => CHAT_FILE.test(name));
    if (names.length <= MOST_CHATS) return;
    const files = await Promise.all(
      names.map(async (name) => {
        const file = join(this.#folder, name);
        return { file, writtenMs: (await stat(file).catch(() => undefined))?.mtimeMs ?? 0 };
      }),
    );
    files.sort((a, b) => b.writtenMs - a.writtenMs);
    for (const { file } of files.slice(MOST_CHATS)) await rm(file, { force: true });
  }
}
