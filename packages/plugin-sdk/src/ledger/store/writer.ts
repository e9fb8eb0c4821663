import { setImmediate as nextTurn } from "node:timers/promises";
import type { BaseContext } from "../../context.ts";
import { errorMessage } from "../../errors.ts";
import type { StoredRows } from "../../storage/store.ts";
import { historyBytes } from "../settings.ts";

const BATCH_CHARACTERS = 256 * 1024;
/** What may wait in memory while the store refuses. Later rows are counted as lost. */
const MOST_WAITING_CHARACTERS = 8_000_000;
const RETRY_SECONDS = 10;

/** By `ctx.host`. Every ledger meets the same outage, and one of them tells the owner. */
const toldOfOutage = new WeakSet<object>();

/** One process's rows on their way into one ledger. */
export class Writer {
  /** Rows that found the queue full. */
  lost = 0;
  /** Why the waiting rows could not be written. */
  failure: string | undefined;
  /** The message of the latest failure, even one that has passed. */
  lastFailure: string | undefined;
  readonly rows: StoredRows;
  #lines: string[] = [];
  #characters = 0;
  #isScheduled = false;
  #cancelRetry: (() => void) | undefined;
  #writing: Promise<void> | undefined;

  constructor(rows: StoredRows) {
    this.rows = rows;
  }

  get waiting(): number {
    return this.#lines.length;
  }

  /** Whether whoever adds rows should wait for `flush` before adding more. */
  get isBehind(): boolean {
    return this.#characters >= BATCH_CHARACTERS && this.failure === undefined;
  }

  /** Queues a line. Those of events that came together are written together. */
  add(line: string, ctx: BaseContext): void {
    if (this.#characters >= MOST_WAITING_CHARACTERS) {
      this.lost++;
      ctx.notice(
        "rows-lost",
        "Rows were lost, so its totals are too low. Its report says how many and why.",
      );
    } else {
      this.#lines.push(line);
      this.#characters += line.length;
    }
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    ctx.defer(async () => {
      this.#isScheduled = false;
      await this.flush(ctx);
    });
  }

  /** Resolves when the queue is stored. After a failure the rows stay queued and are tried again. */
  flush(ctx: BaseContext): Promise<void> {
    if (!this.#writing && this.#lines.length > 0) this.#writing = this.#writeAll(ctx);
    return this.#writing ?? Promise.resolve();
  }

  /** Empties the queue and returns how many rows it held. */
  async discard(): Promise<number> {
    // A batch that is on its way cannot be called back.
    while (this.#writing) await this.#writing.catch(() => undefined);
    const count = this.#lines.length;
    this.#take(count);
    this.lost = 0;
    return count;
  }

  async #writeAll(ctx: BaseContext): Promise<void> {
    try {
      while (this.#lines.length > 0) {
        await this.#writeBatch(ctx);
        if (this.#lines.length > 0) await nextTurn();
      }
      this.failure = undefined;
      ctx.notice("rows-unwritten", undefined);
    } catch (error) {
      this.failure = errorMessage(error);
      this.lastFailure = this.failure;
      ctx.notice(
        "rows-unwritten",
        `Rows are waiting in memory, and a restart would lose them: ${this.failure}.`,
      );
      this.#cancelRetry?.();
      this.#cancelRetry = ctx.after(RETRY_SECONDS, () => this.flush(ctx));
      throw error;
    } finally {
      this.#writing = undefined;
    }
  }

  async #writeBatch(ctx: BaseContext): Promise<void> {
    let count = 0;
    for (let size = 0; count < this.#lines.length && size < BATCH_CHARACTERS; count++) {
      size += this.#lines[count]?.length ?? 0;
    }
    const { stored, error, spooledBecause } = await this.rows.append(this.#lines.slice(0, count));
    this.#take(stored);
    if (stored > 0 && ctx.store.instance) this.#tellOfSpool(ctx, spooledBecause);
    if (stored > 0) ctx.background(() => this.rows.trim(historyBytes(ctx)));
    if (error && stored < count) throw error;
    if (error) ctx.background(() => Promise.reject(error));
  }

  #tellOfSpool(ctx: BaseContext, cause: string | undefined): void {
    if (cause === undefined) {
      toldOfOutage.delete(ctx.host);
      ctx.notice("rows-spooled", undefined);
    } else if (!toldOfOutage.has(ctx.host)) {
      toldOfOutage.add(ctx.host);
      const text = `Rows are waiting on this machine's disk, and will follow by themselves: ${cause}.`;
      ctx.notice("rows-spooled", text);
    }
  }

  #take(count: number): void {
    for (const line of this.#lines.splice(0, count)) this.#characters -= line.length;
  }
}
