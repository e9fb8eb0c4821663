import { errorMessage } from "@hermes/plugin-sdk";
import type { Dispatcher, HostServices } from "@hermes/plugin-sdk/host";
import type { Store } from "@hermes/plugin-sdk/storage";
import { driverIn, openHomeStore } from "../home-store.ts";
import type { Hello } from "./frames.ts";

export interface ChosenStore {
  /** Absent for files. */
  store?: Store | undefined;
  /** Why the store that the home asks for cannot be used. */
  fault?: string;
}

/** With a wrong URL or no driver, files keep the rows until `store copy in` fetches them. */
export function chooseStore({ home, plugins }: Hello): Promise<ChosenStore> {
  return openHomeStore(home, plugins[0]?.store).then(
    (store) => ({ store }),
    (error) => ({ fault: errorMessage(error) }),
  );
}

export function noticeStoreFault(dispatcher: Dispatcher, plugin: string, fault: string): void {
  const text = `Data goes to this home's files, and caps count this home alone: ${fault}.`;
  // `doctor` checks the store afresh, and passes over a key that starts so.
  dispatcher.notice(plugin, "settings of the store", text);
}

type HostProfile = Awaited<ReturnType<NonNullable<HostServices["profiles"]>>>[number];

/** As `profiles.py` describes it. */
export type Profile = Omit<HostProfile, "store"> & { store?: string | null };

export function withStores(profiles: readonly Profile[], home: string): Promise<HostProfile[]> {
  const opened = profiles.map(async (profile) => ({
    ...profile,
    // A Hermes that cannot open its store writes to files.
    store: await openHomeStore(profile.home, profile.store, driverIn(home)).catch(() => undefined),
  }));
  return Promise.all(opened);
}
