import { randomUUID } from "node:crypto";
import { errorMessage, isPluginError } from "@hermes/plugin-sdk";
import type {
  Appended,
  ReadOptions,
  RowVisitor,
  Span,
  StoredRows,
  Unread,
} from "@hermes/plugin-sdk/storage";
import { type Batch, insertBatch } from "./batch.ts";
import type { Database } from "./database.ts";
import type { Expiry } from "./expiry.ts";
import { Queue } from "./queue.ts";
import {
  type Found,
  findLastRow,
  type LedgerKey,
  PAGE_LIMIT,
  PAGE_ROWS,
  placeOf,
  readRows,
  rowOf,
} from "./reading.ts";
import type { Spool } from "./spool.ts";

interface Surroundings {
  database: Database;
  expiry: Expiry;
  spool: Spool | undefined;
}

export class PostgresRows implements StoredRows {
  readonly #database: Database;
  readonly #expiry: Expiry;
  readonly #spool: Spool | undefined;
  readonly #key: LedgerKey;
  readonly #appends = new Queue();
  /** The caller still holds these rows, but the server may have stored them before it went. */
  #doubtful: Batch | undefined;

  constructor({ database, expiry, spool }: Surroundings, key: LedgerKey) {
    this.#database = database;
    this.#expiry = expiry;
    this.#spool = spool;
    this.#key = key;
  }

  append(rows: readonly string[]): Promise<Appended> {
    return this.#appends.run(async () => {
      const batch = this.#batchOf(rows);
      const appended = await this.#deliver(batch);
      this.#doubtful = appended.error ? batch : undefined;
      return appended;
    });
  }

  async read(spans: readonly Span[], visit: RowVisitor, options?: ReadOptions): Promise<Unread> {
    await this.#spool?.send();
    const unread = await readRows(this.#database, this.#key, spans, visit, options);
    return { ...unread, damaged: this.#spool?.damaged() ?? [] };
  }

  async findLast(test: (row: unknown) => boolean): Promise<unknown> {
    await this.#spool?.send();
    return findLastRow(this.#database, this.#key, test);
  }

  /** Age is what limits rows here, not size. */
  async trim(): Promise<void> {
    try {
      await this.#expiry.runIfDue();
    } catch (error) {
      if (!isPluginError(error, "unavailable")) throw error;
    }
  }

  async clear(visit: RowVisitor): Promise<void> {
    const { tables, query } = this.#database;
    const ours = "plugin = $1 and ledger = $2";
    await this.#spool?.send();
    this.#doubtful = undefined;
    for (let after: string | undefined = "0"; after; ) {
      const page: Found[] = await query<Found>(
        `with gone as (
           delete from ${tables.rows} where ${ours} and id = any (array(
             select id from ${tables.rows} where ${ours} and id > $3 order by id limit ${PAGE_ROWS}
           )) returning id, instance, data
         )
         select * from gone order by id`,
        [...this.#key, after],
        PAGE_LIMIT,
      );
      for (const found of page) visit(rowOf(found), placeOf(found));
      after = page.length === PAGE_ROWS ? page.at(-1)?.id : undefined;
    }
    await query(`update ${tables.ledgers} set expired_until = null where ${ours}`, this.#key);
  }

  /** Rows that are offered again keep their batch and their places in it, so they arrive once. */
  #batchOf(rows: readonly string[]): Batch {
    const earlier = this.#doubtful;
    if (earlier?.rows.every((row, index) => row === rows[index])) return { ...earlier, rows };
    const [plugin, ledger] = this.#key;
    return { id: randomUUID(), plugin, ledger, instance: this.#database.settings.instance, rows };
  }

  async #deliver(batch: Batch): Promise<Appended> {
    const stored = batch.rows.length;
    try {
      if (this.#doubtful) await this.#database.lookAgain();
      await this.#spool?.send();
      await insertBatch(this.#database, batch);
      return { stored };
    } catch (error) {
      const isSpooled = await this.#spool?.add(batch).then(
        () => true,
        () => false,
      );
      return isSpooled
        ? { stored, spooledBecause: errorMessage(error) }
        : { stored: 0, error: error as Error };
    }
  }
}
