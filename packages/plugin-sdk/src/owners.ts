import { isPluginError, PluginError } from "./errors.ts";
import type { Origin } from "./origin.ts";
import type { Awaitable } from "./plugin.ts";
import type { Address } from "./services/send.ts";

/** The people who may change what belongs to everyone in a home. */
export interface Owners {
  /** Whether the caller, or whoever `origin` names, is one. */
  includes(origin?: Origin): Promise<boolean>;
  /** Rejects with `refused`, and the way to name an owner, unless `includes` holds. */
  require(origin?: Origin): Promise<void>;
  /** Their direct chats, best first. Empty if the host knows none. */
  chats(): Promise<Address[]>;
}

/** How a host tells who its owners are. In a host without it, every caller is one. */
export interface HostOwners {
  includes(origin: Origin): Awaitable<boolean>;
  chats(): Awaitable<Address[]>;
  /** A sentence on how to name an owner. */
  advice?: string;
}

/** A user id on any platform, or on one. `chat_id` is their direct chat, by default their id. */
export type Owner =
  string | number | { platform: string; user_id: string | number; chat_id?: string };

const REFUSAL = "Only an owner can do that.";
const JOINED =
  "Several people have written during this turn, so it is not clear who asks. Ask again when it has ended.";

/** Such a refusal is no failure of the plugin. */
export function isNotAnOwner(error: unknown): boolean {
  return isPluginError(error, "refused") && error.cause === REFUSAL;
}

/** Without a `caller`, the plugin is acting by itself. */
export function ownersFor(host: HostOwners | undefined, caller: Origin | undefined): Owners {
  const includes = async (origin = caller): Promise<boolean> =>
    !host || !origin || (!origin.is_joined && host.includes(origin));
  return {
    includes,
    chats: async () => host?.chats() ?? [],
    async require(origin = caller) {
      if (await includes(origin)) return;
      const message = origin?.is_joined ? JOINED : `${REFUSAL} ${host?.advice ?? ""}`.trim();
      throw new PluginError("refused", message, { cause: REFUSAL });
    },
  };
}

/** The `owners` option of an embedded host. A bare id is sent messages on `homePlatform`. */
export function listedOwners(list: readonly Owner[], homePlatform?: string): HostOwners {
  const owners = [list].flat().map((each): Partial<Extract<Owner, object>> => {
    const owner = typeof each === "object" ? each : { user_id: each };
    if (owner?.user_id || owner?.user_id === 0) return owner;
    throw new PluginError("usage", 'each of owners is a user id or { platform, user_id: "…" }');
  });
  return {
    advice: "Whoever runs this assistant names them in its owners option.",
    includes: (origin) =>
      origin.user_id === undefined
        ? origin.platform === "cli" || origin.platform === "tui"
        : owners.some(
            ({ user_id, platform = origin.platform }) =>
              String(user_id) === origin.user_id && platform === origin.platform,
          ),
    chats: () =>
      owners.flatMap(({ platform = homePlatform, user_id, chat_id = String(user_id) }) =>
        platform ? [{ platform, chat_id }] : [],
      ),
  };
}
