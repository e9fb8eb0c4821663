import type { Lease, StoredDocument } from "@hermes/plugin-sdk/storage";
import { ANSWER_MS, type Query } from "./connections.ts";
import type { Database } from "./database.ts";
import { Queue } from "./queue.ts";
import { LOCK_WAIT_MS } from "./transaction.ts";

/** Locks are the whole database's, so the name tells schemas apart too. */
function lockName({ settings }: Database, ...parts: string[]): string {
  return JSON.stringify(["hermes-plugins", settings.schema, ...parts]);
}

/** Keep one for each name, since it is what puts a process's updates in order. */
export function documentIn(database: Database, plugin: string, name: string): StoredDocument {
  const { documents } = database.tables;
  const key = [plugin, name];
  const updates = new Queue();

  async function readWith(query: Query): Promise<string | undefined> {
    const [found] = await query<{ body: string }>(
      `select body from ${documents} where plugin = $1 and name = $2`,
      key,
    );
    return found?.body;
  }

  function writeWith(query: Query, text: string | undefined): Promise<unknown> {
    if (text === undefined) {
      return query(`delete from ${documents} where plugin = $1 and name = $2`, key);
    }
    return query(
      `insert into ${documents} (plugin, name, body) values ($1, $2, $3)
       on conflict (plugin, name) do update set body = excluded.body`,
      [...key, text],
    );
  }

  const update: StoredDocument["update"] = async (change) => {
    const transaction = await database.begin("updates");
    try {
      await transaction.query(
        "select pg_advisory_xact_lock(hashtextextended($1, 0))",
        [lockName(database, "document", ...key)],
        { timeoutMs: LOCK_WAIT_MS + ANSWER_MS },
      );
      const before = await readWith(transaction.query);
      const text = await change(before);
      if (text !== before) await writeWith(transaction.query, text);
      await transaction.commit();
    } finally {
      await transaction.rollBack();
    }
  };

  return {
    place: `the document ${plugin}/${name} in ${database.settings.place}`,
    read: () => readWith(database.query),
    update: (change) => updates.run(() => update(change)),
  };
}

export async function takeLease(
  database: Database,
  plugin: string,
  name: string,
): Promise<Lease | undefined> {
  const transaction = await database.begin("leases");
  let lease: Lease | undefined;
  try {
    const [answer] = await transaction.query<{ held: boolean }>(
      "select pg_try_advisory_xact_lock(hashtextextended($1, 0)) as held",
      [lockName(database, "lease", plugin, name)],
    );
    if (answer?.held) lease = { release: () => transaction.rollBack() };
    return lease;
  } finally {
    if (!lease) await transaction.rollBack();
  }
}
