import type { BaseContext } from "../context.ts";
import { pluginDataDir } from "../host/paths.ts";
import type { Plugin } from "../plugin.ts";
import { readSettings } from "../settings/read-settings.ts";
import { fileStore } from "../storage/file-store.ts";
import { stateIn } from "../storage/state.ts";
import { DOCUMENTS, type Store } from "../storage/store.ts";
import type { Caller, Service } from "./service.ts";

/** One of the homes that an installation has. */
export interface HostProfile {
  name: string;
  home: string;
  /** Set for the home that is asking. */
  isOwn?: boolean;
  /** The calling plugin's settings there, as the user wrote them. */
  settings?: unknown;
  /** Default: the files in `home`. */
  store?: Store | undefined;
}

export type HostProfiles = (caller: Caller) => Promise<HostProfile[]>;

export interface Profiles {
  /**
   * For an owner: the plugin's context in each profile, by which to read its data there. Profiles
   * that share a store count as one, with their names joined.
   */
  profiles(): Promise<{ name: string; ctx: BaseContext }[]>;
}

export interface ProfileBorrower {
  ctx: BaseContext;
  sender: { plugin: Plugin };
}

function contextIn(profile: HostProfile, { ctx, sender }: ProfileBorrower): BaseContext {
  const { home, settings } = profile;
  const { plugin } = sender;
  const store = (profile.store ?? fileStore(home)).forPlugin(plugin.name);
  const its = {
    home,
    store,
    dataDir: pluginDataDir(home, plugin.name),
    settings: readSettings(plugin, settings).settings,
    state: plugin.state && stateIn(store.document(DOCUMENTS.state), plugin.state),
    // `perLoad` tells loads apart by their logs.
    log: { ...ctx.log },
  };
  return { ...ctx, ...its };
}

export const profilesService: Service<Profiles, HostProfiles, ProfileBorrower> = {
  may: "read its own data and settings in your other profiles, when an owner asks",
  isBuiltIn: true,
  lend: (loan) => ({
    async profiles() {
      const { supplied, caller, ctx } = loan;
      await ctx.owners.require();
      const found = (await supplied?.(caller)) ?? [
        { name: "default", home: ctx.home, isOwn: true },
      ];
      const byStore = new Map<string, { name: string; ctx: BaseContext }>();
      for (const each of found) {
        const its = each.isOwn ? ctx : contextIn(each, loan);
        const { place } = its.store.document(DOCUMENTS.state);
        const earlier = byStore.get(place);
        byStore.set(place, {
          name: earlier ? `${earlier.name}+${each.name}` : each.name,
          ctx: earlier && !each.isOwn ? earlier.ctx : its,
        });
      }
      return [...byStore.values()];
    },
  }),
  overWire: (request) => (caller) => request("profiles", {}, caller),
};
