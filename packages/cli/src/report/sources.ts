import { existsSync } from "node:fs";
import { withDerivedHooks } from "@hermes/host-hermes";
import { type BaseContext, errorMessage, type Plugin } from "@hermes/plugin-sdk";
import type { Host } from "@hermes/plugin-sdk/host";
import { type LedgerData, ledgerOf } from "@hermes/plugin-sdk/ledger";
import { DOCUMENTS } from "@hermes/plugin-sdk/storage";
import type { Failure, OpenLedger } from "@hermes/report";
import { choosePlugins } from "../choose-plugins.ts";
import type { Profile } from "../home.ts";
import { installedHooks, recordedHooks } from "../host-hooks.ts";
import type { Invocation } from "../invocation.ts";
import { whyIncomplete } from "../not-recording.ts";
import { withTerminalHost } from "../terminal-host.ts";

interface Copy {
  plugin: Plugin;
  data: LedgerData;
  profile: Profile;
}

const placeOf = ({ store }: BaseContext): string => store.document(DOCUMENTS.state).place;

/** Runs `use` with every ledger of `profiles` loaded. One that does not load costs no other. */
export async function withLedgers<T>(
  invocation: Invocation,
  profiles: readonly Profile[],
  time: Pick<Host, "clock" | "timeZone">,
  use: (ledgers: OpenLedger[], failures: Failure[]) => Promise<T>,
): Promise<T> {
  const isNamed = invocation.has("plugin");
  const failures: Failure[] = [];
  const fail = (ledger: string, { name }: Profile, error: unknown): void => {
    const where = profiles.length > 1 ? ` of profile ${name}` : "";
    failures.push({ ledger, message: `Left out${where}: ${errorMessage(error)}` });
  };
  const copies: Copy[] = [];
  const hooksIn = new Map<Profile, Host["hooks"]>();
  for (const profile of profiles) {
    const { home } = profile;
    const hooks = recordedHooks(home) ?? (isNamed ? undefined : installedHooks(home));
    hooksIn.set(profile, hooks && withDerivedHooks(hooks));
    for (const { manifest, load } of await choosePlugins(
      invocation,
      isNamed ? invocation.home : home,
    )) {
      try {
        const plugin = await load();
        const data = ledgerOf(plugin);
        if (data) copies.push({ plugin, data, profile });
        else if ("ledger" in plugin)
          throw new Error("its ledger is too new; update hermes-plugins");
      } catch (error) {
        fail(manifest.name, profile, error);
      }
    }
  }

  const ledgers = new Map<string, OpenLedger>();
  // Each copy's host has to stay open until the last one has been read.
  async function open([copy, ...rest]: Copy[]): Promise<T> {
    if (!copy) return use([...ledgers.values()], failures);
    const { plugin, data, profile } = copy;
    const { name } = plugin;
    const host = { ...time, hooks: hooksIn.get(profile) };
    const doubt = await whyIncomplete(invocation, name, profile.home);
    let isLoaded = false;
    try {
      return await withTerminalHost(
        { home: profile.home, plugins: [plugin], host, toleratesConfig: isNamed },
        (dispatcher) => {
          const ctx = dispatcher.context(name);
          const ledger = ledgers.get(name) ?? { name, data, sources: [] };
          const hasRecorded = !isNamed || !!ctx.store.instance || existsSync(ctx.dataDir);
          // Profiles that share a database have the same rows, which count once.
          const twin = ledger.sources.find((each) => placeOf(each.ctx) === placeOf(ctx));
          if (twin) twin.name += `+${profile.name}`;
          else ledger.sources.push({ name: profile.name, ctx, doubt, hasRecorded });
          ledgers.set(name, ledger);
          isLoaded = true;
          return open(rest);
        },
      );
    } catch (error) {
      if (isLoaded) throw error;
      fail(name, profile, error);
      return open(rest);
    }
  }
  return open(copies);
}
