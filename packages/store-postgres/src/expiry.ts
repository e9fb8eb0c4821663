import type { Database } from "./database.ts";

const EVERY_MS = 3_600_000;
const ROWS_AT_A_TIME = 10_000;
const DELETING_MS = 60_000;

/** Deletes the rows past `keep_days`, in every ledger, so that a quiet one expires too. */
export class Expiry {
  readonly #database: Database;
  #dueAt = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Deletes a part at most, so that it stays cheap. It is due again at once if more is left. */
  async runIfDue(): Promise<void> {
    const { settings, tables, query } = this.#database;
    if (settings.keepDays === undefined || Date.now() < this.#dueAt) return;
    this.#dueAt = Date.now() + EVERY_MS;
    const ledgers = await query<{ plugin: string; ledger: string }>(
      `select plugin, ledger from ${tables.ledgers}`,
    );
    let isDone = true;
    for (const { plugin, ledger } of ledgers) {
      if ((await this.#expire(plugin, ledger)) === ROWS_AT_A_TIME) isDone = false;
    }
    if (!isDone) this.#dueAt = 0;
  }

  async #expire(plugin: string, ledger: string): Promise<number> {
    const { settings, tables, query } = this.#database;
    const [result] = await query<{ deleted: number }>(
      `with gone as (
         delete from ${tables.rows} where plugin = $1 and ledger = $2 and id = any (array(
           select id from ${tables.rows}
           where plugin = $1 and ledger = $2 and at < now() - $3 * interval '1 day'
           order by at limit ${ROWS_AT_A_TIME} for update skip locked
         )) returning at
       )
       update ${tables.ledgers}
       set expired_until = greatest(expired_until, (select max(at) from gone))
       where plugin = $1 and ledger = $2 and exists (select from gone)
       returning (select count(*)::integer from gone) as deleted`,
      [plugin, ledger, settings.keepDays],
      { timeoutMs: DELETING_MS },
    );
    return result?.deleted ?? 0;
  }
}
