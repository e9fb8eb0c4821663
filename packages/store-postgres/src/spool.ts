import { readdirSync } from "node:fs";
import { readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { SPOOL_FOLDER, systemErrorCode, writeFileAtomically } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import { type Batch, insertBatch } from "./batch.ts";
import type { Database } from "./database.ts";
import { Queue } from "./queue.ts";

const BATCH_FILE = /^\d+-[\da-f-]+\.json$/;

function parseBatch(text: string): Batch | undefined {
  const stored = z.object({
    version: z.literal(1),
    data: z.object({
      id: z.uuid(),
      plugin: z.string(),
      ledger: z.string(),
      instance: z.string(),
      rows: z.array(z.string()),
    }),
  });
  try {
    const batch = stored.parse(JSON.parse(text)).data;
    return batch.rows.every((row) => JSON.parse(row)) ? batch : undefined;
  } catch {
    return undefined;
  }
}

/** One plugin's batches that wait on a disk, a file each. Any process of that home may send them. */
export class Spool {
  readonly #folder: string;
  readonly #database: Database;
  readonly #sending = new Queue();
  #lastStamp = 0;

  constructor(database: Database, dataDir: string) {
    this.#database = database;
    this.#folder = join(dataDir, SPOOL_FOLDER);
  }

  add(batch: Batch): Promise<void> {
    this.#lastStamp = Math.max(this.#lastStamp + 1, Date.now());
    const file = join(this.#folder, `${this.#lastStamp}-${batch.id}.json`);
    return writeFileAtomically(file, JSON.stringify({ version: 1, data: batch }));
  }

  /** Sends what waits, oldest first. */
  send(): Promise<void> {
    return this.#sending.run(async () => {
      const waiting = this.#names().filter((name) => BATCH_FILE.test(name));
      for (const name of waiting.sort()) await this.#sendFile(join(this.#folder, name));
    });
  }

  /** The files that were set aside because they hold no batch. */
  damaged(): string[] {
    const names = this.#names().filter((name) => name.endsWith(".damaged"));
    return names.map((name) => join(this.#folder, name));
  }

  #names(): string[] {
    try {
      return readdirSync(this.#folder);
    } catch {
      // Mostly there is no spool. A home that cannot be read must not keep rows from the database.
      return [];
    }
  }

  async #sendFile(file: string): Promise<void> {
    try {
      const batch = parseBatch(await readFile(file, "utf8"));
      if (!batch) return await rename(file, `${file}.damaged`);
      await insertBatch(this.#database, batch);
      await rm(file);
    } catch (error) {
      // Another process has sent it, or the disk has become read-only. Sending it again is safe.
      if (!systemErrorCode(error)) throw error;
    }
  }
}
