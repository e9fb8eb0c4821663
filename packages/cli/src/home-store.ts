import { openHomeStore, STORE_PACKAGE, STORE_VARIABLE } from "@hermes/host-hermes";
import type { SharedStore } from "@hermes/plugin-sdk/storage";
import { findOwnPackage } from "./packages/own-packages.ts";
import { readSecrets } from "./secrets.ts";

export function choosesSharedStore(home: string): boolean {
  return !!readSecrets(home)[STORE_VARIABLE]?.trim();
}

/** The store that the home's `.env` or the environment chooses, or `undefined` for files. */
export async function sharedStoreOf(home: string): Promise<SharedStore | undefined> {
  const url = readSecrets(home)[STORE_VARIABLE];
  return url ? openHomeStore(home, url, findOwnPackage(STORE_PACKAGE)?.folder) : undefined;
}
