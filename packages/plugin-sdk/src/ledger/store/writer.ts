import { setImmediate as nextTurn } from "node:timers/promises";
import type { BaseContext } from "../../context.ts";
import { errorMessage } from "../../errors.ts";
import { withLock } from "../../storage/lock.ts";
import { historyBytes } from "../settings.ts";
import type { LedgerFiles } from "./files.ts";
import { tidyHistory } from "./history.ts";
import { appendLines } from "./live-file.ts";

const BATCH_CHARACTERS = 256 * 1024;
/** What may wait in memory while the disk refuses. Later rows are counted as lost. */
const MOST_WAITING_CHARACTERS = 8_000_000;
const LOCK_TIMEOUT_MS = 10_000;
const RETRY_SECONDS = 10;

/** One process's rows on their way into one ledger. */
export class Writer {
  /** Rows that found the queue full. */
  lost = 0;
  /** Why the waiting rows could not be written. */
  failure: string | undefined;
  /** The message of the latest failure, even one that has passed. */
  lastFailure: string | undefined;
  readonly #files: LedgerFiles;
  #lines: string[] = [];
  #characters = 0;
  #isScheduled = false;
  #cancelRetry: (() => void) | undefined;
  #writing: Promise<void> | undefined;
  #tidying: Promise<void> = Promise.resolve();
  #hasTidied = false;

  constructor(files: LedgerFiles) {
    this.#files = files;
  }

  get waiting(): number {
    return this.#lines.length;
  }

  /** Whether whoever adds rows should wait for `flush` before adding more. */
  get isBehind(): boolean {
    return this.#characters >= BATCH_CHARACTERS && this.failure === undefined;
  }

  /** Queues a line. All that one turn of the event loop brings is written together. */
  add(line: string, ctx: BaseContext): void {
    if (this.#characters >= MOST_WAITING_CHARACTERS) {
      this.lost++;
    } else {
      this.#lines.push(line);
      this.#characters += line.length;
    }
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    ctx.background(async () => {
      await nextTurn();
      this.#isScheduled = false;
      await this.flush(ctx);
    });
  }

  /** Resolves when the queue is on disk. After a failure the rows stay queued and are tried again. */
  flush(ctx: BaseContext): Promise<void> {
    if (!this.#writing && this.#lines.length > 0) this.#writing = this.#writeAll(ctx);
    return this.#writing ?? Promise.resolve();
  }

  /** Empties the queue and returns how many rows it held. */
  discard(): number {
    const count = this.#lines.length;
    this.#take(count);
    this.lost = 0;
    return count;
  }

  async #writeAll(ctx: BaseContext): Promise<void> {
    try {
      while (this.#lines.length > 0) {
        await withLock(this.#files.writeLock, () => this.#writeBatch(ctx), {
          timeoutMs: LOCK_TIMEOUT_MS,
        });
        if (this.#lines.length > 0) await nextTurn();
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = errorMessage(error);
      this.lastFailure = this.failure;
      this.#cancelRetry?.();
      this.#cancelRetry = ctx.after(RETRY_SECONDS, () => this.flush(ctx));
      throw error;
    } finally {
      this.#writing = undefined;
    }
  }

  #writeBatch(ctx: BaseContext): void {
    let count = 0;
    for (let size = 0; count < this.#lines.length && size < BATCH_CHARACTERS; count++) {
      size += this.#lines[count]?.length ?? 0;
    }
    if (count === 0) return;
    const { lines, rotated, error } = appendLines(this.#files, this.#lines.slice(0, count));
    this.#take(lines);
    // The first write also finishes whatever a killed process left undone.
    if (rotated || (!error && !this.#hasTidied)) this.#tidy(ctx);
    if (error && lines < count) throw error;
    if (error) ctx.background(() => Promise.reject(error));
  }

  #take(count: number): void {
    for (const line of this.#lines.splice(0, count)) this.#characters -= line.length;
  }

  #tidy(ctx: BaseContext): void {
    this.#hasTidied = true;
    const tidying = this.#tidying.then(() => tidyHistory(this.#files, historyBytes(ctx)));
    this.#tidying = tidying.catch(() => undefined);
    ctx.background(() => tidying);
  }
}
