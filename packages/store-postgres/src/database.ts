import { PluginError } from "@hermes/plugin-sdk";
import { withinTime } from "@hermes/plugin-sdk/host";
import type pg from "pg";
import { openPool, type Query, queryOn } from "./connections.ts";
import { explain, isRestarting } from "./faults.ts";
import { migrate, type Tables, tablesIn } from "./schema.ts";
import type { Settings } from "./settings.ts";
import { type Connection, Transaction } from "./transaction.ts";

const RETRY_MS = 1000;
const SECOND_LOOK_MS = 250;

/**
 * A lease's holder updates documents, and an update runs statements. With a pool for each, none
 * of them waits for a connection that its own caller holds.
 */
const MOST_CONNECTIONS = { statements: 4, updates: 6, leases: 10, reports: 3 };
type Purpose = keyof typeof MOST_CONNECTIONS;

/** Once the server is found to be silent, every call fails at once until it answers again. */
export class Database {
  readonly settings: Settings;
  readonly tables: Tables;
  readonly #onBack: () => void;
  readonly #pools = new Map<Purpose, pg.Pool>();
  /** Those who wait for a connection, and are turned away when an outage begins. */
  readonly #waiting = new Set<(outage: PluginError) => void>();
  #isSetUp = false;
  #outage: PluginError | undefined;
  /** A restarting server refuses at once, so each call can ask, and the first finds it back. */
  #isRefusing = false;
  #checking: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(settings: Settings, onBack: () => void) {
    this.settings = settings;
    this.tables = tablesIn(settings.schema);
    this.#onBack = onBack;
  }

  readonly query: Query = async (...statement) => {
    const connection = await this.#borrow("statements");
    try {
      return await connection.query(...statement);
    } finally {
      connection.release();
    }
  };

  async begin(purpose: Purpose): Promise<Transaction> {
    return Transaction.begin(await this.#borrow(purpose));
  }

  /** Asks the server now, and rejects with what is wrong. */
  async check(): Promise<void> {
    await this.#check();
    if (this.#outage) throw this.#outage;
  }

  /** In an outage, gives the server a moment to show that it is back. */
  async lookAgain(): Promise<void> {
    if (!this.#outage) return;
    await withinTime(this.#check(), SECOND_LOOK_MS, () => {
      this.#isRefusing = false;
    });
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#retry);
    await Promise.all([...this.#pools.values()].map((pool) => pool.end()));
  }

  #pool(purpose: Purpose): pg.Pool {
    if (this.#isClosed) {
      throw new PluginError("storage", "the PostgreSQL store is closed; close it after its host");
    }
    const pool = this.#pools.get(purpose) ?? openPool(this.settings.url, MOST_CONNECTIONS[purpose]);
    this.#pools.set(purpose, pool);
    return pool;
  }

  async #borrow(purpose: Purpose): Promise<Connection> {
    if (!this.#isSetUp && !this.#outage) await this.#check();
    else if (this.#isRefusing) await this.lookAgain();
    if (this.#outage) throw this.#outage;
    const client = await this.#connect(purpose);
    const run = queryOn(client);
    let failure: PluginError | undefined;
    const query: Query = async (...statement) => {
      if (failure) throw failure;
      try {
        return await run(...statement);
      } catch (error) {
        failure = this.#failed(error);
        throw failure;
      }
    };
    return { query, release: () => client.release(failure !== undefined) };
  }

  #connect(purpose: Purpose): Promise<pg.PoolClient> {
    const connecting = this.#pool(purpose).connect();
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      connecting.then(
        (client) => (this.#waiting.delete(reject) ? resolve(client) : client.release()),
        (error) => this.#waiting.delete(reject) && reject(this.#failed(error)),
      );
    });
  }

  #failed(error: unknown): PluginError {
    const fault = explain(this.settings.place, error);
    if (fault.code === "unavailable" && !this.#outage) {
      this.#beginOutage(fault);
      // It may have been one connection only.
      void this.#check();
    }
    return fault;
  }

  #beginOutage(fault: PluginError): void {
    this.#outage = fault;
    for (const turnAway of this.#waiting) turnAway(fault);
    this.#waiting.clear();
  }

  #check(): Promise<void> {
    clearTimeout(this.#retry);
    this.#checking ??= this.#setUp().then(
      () => {
        const wasAway = this.#outage !== undefined;
        this.#checking = undefined;
        this.#outage = undefined;
        this.#isRefusing = false;
        this.#isSetUp = true;
        if (wasAway) this.#onBack();
      },
      (error) => {
        this.#checking = undefined;
        this.#isRefusing = isRestarting(error);
        this.#beginOutage(explain(this.settings.place, error));
        if (!this.#isClosed) this.#retry = setTimeout(() => this.#check(), RETRY_MS).unref();
      },
    );
    return this.#checking;
  }

  async #setUp(): Promise<void> {
    const client = await this.#pool("statements").connect();
    try {
      await migrate(queryOn(client), this.settings);
      client.release();
    } catch (error) {
      client.release(true);
      throw error;
    }
  }
}
