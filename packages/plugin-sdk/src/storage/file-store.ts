import { join } from "node:path";
import { pluginDataDir } from "../host/paths.ts";
import { fileDocument } from "./file-document.ts";
import { tryLock } from "./lock.ts";
import { FileRows } from "./rows/file-rows.ts";
import type { Store } from "./store.ts";

/** The default store: JSON and JSON Lines files under `<home>/plugin-data/`. */
export function fileStore(home: string): Store {
  return {
    forPlugin(plugin) {
      const folder = pluginDataDir(home, plugin);
      return {
        document: (name) => fileDocument(join(folder, `${name}.json`)),
        rows: (name) => new FileRows(folder, name),
        async lease(name) {
          const lock = tryLock(join(folder, `${name}.lease.lock`));
          return lock.held ? { release: async () => lock.release() } : undefined;
        },
      };
    },
  };
}
