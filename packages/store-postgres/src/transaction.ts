import type { Query } from "./connections.ts";
import { Queue } from "./queue.ts";

export const LOCK_WAIT_MS = 30_000;
/** The server then ends the transaction, so a frozen or cut-off instance holds no lock for long. */
const SILENT_FOR_MS = 20_000;
const HEARTBEAT_MS = 5000;

// A cursor is always read to its end. By default its plan would favour the first rows over the index.
const BEGIN = `
  begin isolation level read committed;
  set local idle_in_transaction_session_timeout = ${SILENT_FOR_MS};
  set local lock_timeout = ${LOCK_WAIT_MS};
  set local cursor_tuple_fraction = 1`;

/** A connection on loan. One that has failed is closed when it is given back. */
export interface Connection {
  query: Query;
  release(): void;
}

/** Every lock belongs to a transaction, which a pooler keeps on one connection to the server. */
export class Transaction {
  readonly #connection: Connection;
  readonly #statements = new Queue();
  readonly #heartbeat: NodeJS.Timeout;
  #ending: Promise<void> | undefined;

  private constructor(connection: Connection) {
    this.#connection = connection;
    const beat = (): unknown => this.query("select").catch(() => undefined);
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  static async begin(connection: Connection): Promise<Transaction> {
    const transaction = new Transaction(connection);
    try {
      await transaction.query(BEGIN);
      return transaction;
    } catch (error) {
      await transaction.rollBack();
      throw error;
    }
  }

  readonly query: Query = (...statement) =>
    this.#statements.run(() => this.#connection.query(...statement));

  commit(): Promise<void> {
    return this.#end("commit");
  }

  /** It never rejects, and does nothing after a commit. */
  rollBack(): Promise<void> {
    return this.#end("rollback").catch(() => undefined);
  }

  #end(statement: string): Promise<void> {
    clearInterval(this.#heartbeat);
    this.#ending ??= this.query(statement)
      .then(() => undefined)
      .finally(() => this.#connection.release());
    return this.#ending;
  }
}
