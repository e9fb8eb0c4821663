import { perLoad } from "@hermes/plugin-sdk";
import { type Reaction, RecentMap } from "@hermes/plugin-sdk/turns";

export const LONGEST_EXCHANGE = 8000;
const MOST_EXCHANGES = 100;
const MOST_REACTIONS = 1000;

/** What was said in a turn. Only a kept case puts a request on disk. */
export interface Exchange {
  request?: string | undefined;
  /** Held only with `share_exchange`. */
  reply?: string | undefined;
}

/** What this process knows beyond the stored repairs. */
export const memoryOf = perLoad(() => ({
  exchangeOfTurn: new RecentMap<string, Exchange>(MOST_EXCHANGES),
  exchangeOfRepair: new RecentMap<number, Exchange>(MOST_EXCHANGES),
  /** Each person's latest reaction to each message. */
  reactions: new RecentMap<string, Reaction>(MOST_REACTIONS),
  /** The reactions that were made before all of a diff had arrived, which never approve it. */
  premature: new WeakSet<Reaction>(),
  /** How each repaired skill's file looked when it was last checked, by the skill's name. */
  checked: new Map<string, string>(),
  /** Why the Python plugin's data could not be taken over. */
  importProblems: [] as string[],
}));
