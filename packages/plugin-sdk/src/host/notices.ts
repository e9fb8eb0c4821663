import { errorMessage } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Address } from "../services/send.ts";
import { fileStore } from "../storage/file-store.ts";
import { outsideUpdates } from "../storage/nesting.ts";
import { type StateDefinition, type StateStore, stateIn } from "../storage/state.ts";
import type { Store } from "../storage/store.ts";
import { chatSentence } from "../text/chat.ts";
import { withinTime } from "./clock.ts";
import type { Facilities } from "./host.ts";

const KEEP_SECONDS = 7 * 86_400;
const REFRESH_SECONDS = 86_400;
const MOST_NOTICES = 30;
const FIRST_RETRY_SECONDS = 2;
const SLOWEST_RETRY_SECONDS = 300;
const CLOSING_MS = 2000;
/** `doctor` reads the settings afresh, so it passes over notices whose key starts so. */
const SETTING = "settings";

/** A problem that a plugin or its host reported. */
export interface Notice {
  key: string;
  text: string;
  /** When it was last reported, in epoch seconds. */
  at: number;
  /** It reached an owner's chat. */
  told: boolean;
}

type Stored = { notices: Notice[] };

const definition: StateDefinition<Stored> = {
  version: 1,
  omitInitial: true,
  initial: () => ({ notices: [] }),
  // Checked by hand so that the dispatcher does not have to load zod.
  schema: {
    safeParse: (data) =>
      isRecord(data) &&
      Array.isArray(data.notices) &&
      data.notices.every((each) => typeof each?.key === "string" && typeof each.text === "string")
        ? { success: true, data: data as Stored }
        : { success: false, error: { issues: [{ path: [], message: "not a list of notices" }] } },
  },
};

const noticesIn = (store: Store, plugin: string): StateStore<Stored> =>
  stateIn(store.forPlugin(plugin).document("notices"), definition);

/** A plugin's problems of the last week, other than those with its settings. */
export async function readNotices(
  home: string | Store,
  plugin: string,
  now = Date.now() / 1000,
): Promise<Notice[]> {
  const store = typeof home === "string" ? fileStore(home) : home;
  const { notices } = await noticesIn(store, plugin).read();
  return notices.filter(({ key, at }) => !key.startsWith(SETTING) && now - at < KEEP_SECONDS);
}

/** Stores each plugin's notices, and tells an owner each of them once across processes. */
export class Notices {
  readonly #around: Facilities;
  /** What this process last said, so that a hot path can repeat itself for nothing. */
  readonly #said = new Map<string, number | undefined>();
  /** Kept here when the store refuses them, since a full disk is what an owner must hear of. */
  readonly #unstored = new Map<string, Notice[]>();
  readonly #queues = new Map<string, Promise<void>>();
  readonly #retries = new Map<string, () => void>();
  #isClosed = false;

  constructor(around: Facilities) {
    this.#around = around;
  }

  set(plugin: string, key: string, text: string | undefined): void {
    const id = `${plugin} ${key}`;
    const at = this.#around.clock.now();
    const last = this.#said.get(id);
    if (text === undefined) {
      if (last === undefined && this.#said.has(id)) return;
      this.#said.set(id, undefined);
      this.#change(plugin, [], (each) => each === key);
    } else if (last === undefined || at - last >= REFRESH_SECONDS) {
      this.#said.set(id, at);
      this.#around.log("warn", plugin, text);
      this.#change(plugin, [{ key, text, at, told: false }]);
    }
  }

  /** Replaces that finder's earlier ones, so that a mistake which is made again is told again. */
  setSettingProblems(plugin: string, finder: "plugin" | "host", texts: readonly string[]): void {
    if (!this.#around.host.services?.send) return;
    const at = this.#around.clock.now();
    const mark = `${SETTING} by ${finder}: `;
    const keys = texts.map((text) => mark + text);
    const raised = keys.map((key) => ({ key, text: key.slice(mark.length), at, told: false }));
    this.#change(plugin, raised, (key) => key.startsWith(mark) && !keys.includes(key));
  }

  /** Tells what an earlier process, or one that cannot send, left untold. */
  resume(plugin: string): void {
    this.#enqueue(plugin, () => this.#tell(plugin, FIRST_RETRY_SECONDS));
  }

  get isBusy(): boolean {
    return this.#queues.size > 0;
  }

  async idle(): Promise<void> {
    while (this.isBusy) await Promise.all(this.#queues.values());
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const cancel of this.#retries.values()) cancel();
    await withinTime(this.idle(), CLOSING_MS, () => undefined);
  }

  #enqueue(plugin: string, job: () => Promise<void>): void {
    const done: Promise<void> = (this.#queues.get(plugin) ?? Promise.resolve())
      .then(() => outsideUpdates(job))
      .catch((error) => this.#around.log("debug", plugin, `notices: ${errorMessage(error)}`))
      .finally(() => this.#queues.get(plugin) === done && this.#queues.delete(plugin));
    this.#queues.set(plugin, done);
  }

  #change(plugin: string, raised: Notice[], hasPassed = (_key: string) => false): void {
    this.#enqueue(plugin, async () => {
      const state = noticesIn(this.#around.store, plugin);
      if (raised.length === 0 && !(await state.read()).notices.some(({ key }) => hasPassed(key))) {
        return;
      }
      const oldest = this.#around.clock.now() - KEEP_SECONDS;
      await state
        .update((stored) => {
          const kept = stored.notices.filter(({ key, at }) => at > oldest && !hasPassed(key));
          const byKey = new Map(kept.map((notice) => [notice.key, notice]));
          for (const notice of raised) {
            byKey.set(notice.key, { ...notice, told: byKey.get(notice.key)?.told ?? false });
          }
          stored.notices = [...byKey.values()].slice(-MOST_NOTICES);
        })
        .catch(() => this.#keepUnstored(plugin, raised));
    });
    if (raised.length > 0) this.resume(plugin);
  }

  #keepUnstored(plugin: string, notices: Notice[]): void {
    const all = [...(this.#unstored.get(plugin) ?? []), ...notices];
    this.#unstored.set(plugin, all.slice(-MOST_NOTICES));
  }

  async #tell(plugin: string, retrySeconds: number): Promise<void> {
    const { host, store, clock } = this.#around;
    if (!host.owners || !host.services?.send) return;
    const state = noticesIn(store, plugin);
    const untold = async (): Promise<Notice[]> => [
      ...(await state.read().catch(definition.initial)).notices.filter(({ told }) => !told),
      ...(this.#unstored.get(plugin) ?? []),
    ];
    if ((await untold()).length === 0) return;
    this.#retries.get(plugin)?.();
    const next = Math.min(2 * retrySeconds, SLOWEST_RETRY_SECONDS);
    const again = (): void => this.#enqueue(plugin, () => this.#tell(plugin, next));
    if (!this.#isClosed) this.#retries.set(plugin, clock.after(retrySeconds, again));
    const chats = await host.owners.chats();
    if (chats.length === 0) return;
    // A store that gives no lease at all is no reason to keep quiet.
    const lease = await store
      .forPlugin(plugin)
      .lease("notices")
      .catch(() => null);
    if (lease === undefined) return;
    try {
      const notices = await untold();
      if (notices.length === 0 || !(await this.#send(plugin, notices, chats))) return;
      this.#unstored.delete(plugin);
      this.#retries.get(plugin)?.();
      await state.update((stored) => {
        for (const each of stored.notices)
          each.told ||= notices.some(({ key }) => key === each.key);
      });
    } finally {
      await lease?.release();
    }
  }

  /** To the first chat that takes it. */
  async #send(plugin: string, notices: Notice[], chats: Address[]): Promise<boolean> {
    const text = notices.map((notice) => `⚠️ ${plugin}: ${chatSentence(notice.text)}`).join("\n\n");
    const caller = { plugin, origin: {}, scope: undefined, isNotice: true };
    for (const to of chats) {
      const sent = await this.#around.host.services?.send?.({ to, text }, caller).catch(() => null);
      if (sent) this.#around.announce(plugin, { to, text }, sent);
      if (sent) return true;
    }
    return false;
  }
}
