import { createHash } from "node:crypto";
import { type StateDefinition, stateIn } from "../storage/state.ts";
import type { PluginStore, Store } from "../storage/store.ts";
import { RecentMap } from "../turns/recent-map.ts";
import { withinTime } from "./clock.ts";

const MOST_IN_MEMORY = 10_000;
/** In each of 16 documents, so that instances seldom wait for each other. */
const MOST_STORED = 1000;
const PATIENCE_MS = 500;

const definition: StateDefinition<{ hashes: string[] }> = {
  version: 1,
  initial: () => ({ hashes: [] }),
  // Checked by hand so that the host does not have to load zod.
  schema: {
    safeParse(data) {
      const { hashes } = (data ?? {}) as { hashes?: unknown };
      return Array.isArray(hashes)
        ? { success: true, data: { hashes } }
        : { success: false, error: { issues: [{ path: [], message: "not a list of sessions" }] } };
    },
  },
};

/** The latest sessions that have had a turn, in this process or in any that shares `store`. */
export class StartedSessions {
  readonly #known = new RecentMap<string, true>(MOST_IN_MEMORY);
  readonly #store: PluginStore | undefined;

  constructor(store: Store | undefined) {
    this.#store = store?.forPlugin("_sessions");
  }

  /** Notes a turn, and tells whether it is the first. A store that is away counts as empty. */
  async isNew(sessionId: string): Promise<boolean> {
    const hash = createHash("sha256").update(sessionId).digest("hex").slice(0, 16);
    const isKnown = this.#known.has(hash);
    this.#known.set(hash, true);
    if (isKnown || !this.#store) return !isKnown;
    const added = stateIn(this.#store.document(hash.slice(0, 1)), definition).update((stored) => {
      if (stored.hashes.includes(hash)) return false;
      stored.hashes = [...stored.hashes, hash].slice(-MOST_STORED);
      return true;
    });
    return withinTime(added, PATIENCE_MS, () => true).catch(() => true);
  }
}
