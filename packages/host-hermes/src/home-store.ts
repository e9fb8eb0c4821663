import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import type { SharedStore } from "@hermes/plugin-sdk/storage";

export const STORE_VARIABLE = "HERMES_PLUGINS_STORE";
export const STORE_PACKAGE = "@hermes/store-postgres";

interface Driver {
  postgresStore(url: string, options: { instance: string }): SharedStore;
}

/** Where `store install` puts the package. No runtime bundles it, so that only its users load it. */
export function driverIn(home: string): string {
  return join(home, "node-plugins", "node_modules", STORE_PACKAGE);
}

/** The machine's name, and the folder's if the home is not the usual one. */
function instanceOf(home: string): string {
  const names = basename(home) === ".hermes" ? [hostname()] : [hostname(), basename(home)];
  return names.map((name) => name.slice(0, 39)).join(":");
}

async function loadDriver(folders: readonly string[]): Promise<Driver> {
  const entry = folders.map((folder) => join(folder, "dist", "index.js")).find(existsSync);
  const missing = (fault: string): PluginError =>
    new PluginError("invalid_settings", `${STORE_VARIABLE} is set, but its driver ${fault}`, {
      advice: "run hermes-plugins store install",
    });
  if (!entry) throw missing("is not installed in this home");
  return import(pathToFileURL(entry).href).catch((error) => {
    throw missing(`does not load (${errorMessage(error)})`);
  });
}

async function open(home: string, url: string, folders: readonly string[]): Promise<SharedStore> {
  const { postgresStore } = await loadDriver(folders);
  try {
    return postgresStore(url, { instance: instanceOf(home) });
  } catch (error) {
    throw new PluginError("invalid_settings", `${STORE_VARIABLE}: ${errorMessage(error)}`);
  }
}

const opened = new Map<string, Promise<SharedStore>>();

/**
 * The store that `url` chooses for a home, or `undefined` for files. A process has one for each
 * home. `spareDriver` is the folder of a copy of the package that serves if the home has none.
 */
export async function openHomeStore(
  home: string,
  url: string | null | undefined,
  spareDriver?: string,
): Promise<SharedStore | undefined> {
  if (!url?.trim()) return undefined;
  const key = JSON.stringify([home, url]);
  const folders = [driverIn(home), ...(spareDriver ? [spareDriver] : [])];
  const store = opened.get(key) ?? open(home, url.trim(), folders);
  opened.set(key, store);
  return store;
}
