import type { SharedStore, StoredDocument } from "@hermes/plugin-sdk/storage";
import { Database } from "./database.ts";
import { documentIn, takeLease } from "./documents.ts";
import { Expiry } from "./expiry.ts";
import { PostgresRows } from "./rows.ts";
import { type PostgresOptions, readSettings } from "./settings.ts";
import { Spool } from "./spool.ts";

export interface PostgresStore extends SharedStore {
  /** Ends its connections. Close its hosts first. A program can also end without it. */
  close(): Promise<void>;
}

/** The store on PostgreSQL. It throws for a wrong setting, and connects when it is first used. */
export function postgresStore(url: string, options: PostgresOptions = {}): PostgresStore {
  const settings = readSettings(url, options);
  const spools = new Map<string, Spool>();
  const documents = new Map<string, StoredDocument>();
  const database = new Database(settings, () => spools.forEach(sendInBackground));
  const expiry = new Expiry(database);

  /** What stays is sent again before the ledger's next append or report, which owns up to a failure. */
  function sendInBackground(spool: Spool): void {
    spool.send().catch(() => undefined);
  }

  function spoolIn(dataDir: string): Spool {
    const spool = spools.get(dataDir) ?? new Spool(database, dataDir);
    if (!spools.has(dataDir)) sendInBackground(spool);
    spools.set(dataDir, spool);
    return spool;
  }

  function documentOf(plugin: string, name: string): StoredDocument {
    const key = JSON.stringify([plugin, name]);
    const document = documents.get(key) ?? documentIn(database, plugin, name);
    documents.set(key, document);
    return document;
  }

  return {
    place: settings.place,
    instance: settings.instance,
    keepDays: settings.keepDays,
    forPlugin(plugin, dataDir) {
      const spool = dataDir === undefined ? undefined : spoolIn(dataDir);
      return {
        instance: settings.instance,
        document: (name) => documentOf(plugin, name),
        rows: (name) => new PostgresRows({ database, expiry, spool }, [plugin, name]),
        lease: (name) => takeLease(database, plugin, name),
      };
    },
    check: () => database.check(),
    close: () => database.close(),
  };
}
