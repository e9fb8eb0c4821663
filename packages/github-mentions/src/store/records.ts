import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StateStore } from "@hermes/plugin-sdk";
import { openState, storageError, systemErrorCode } from "@hermes/plugin-sdk/storage";
import type * as z from "@hermes/plugin-sdk/zod";

/** A folder of versioned JSON files, so that a change costs one record however many there are. */
export class Records<T> {
  readonly #folder: string;
  readonly #schema: z.ZodType<T | null>;
  /** In a dry run, changes stay here. */
  readonly #unsaved: Map<string, T | undefined> | undefined;

  constructor(folder: string, schema: z.ZodType<T>, dryRun = false) {
    this.#folder = folder;
    this.#schema = schema.nullable();
    this.#unsaved = dryRun ? new Map() : undefined;
  }

  file(id: string): string {
    return join(this.#folder, `${id}.json`);
  }

  ids(): string[] {
    let names: string[] = [];
    try {
      names = readdirSync(this.#folder).filter((name) => /^\w+\.json$/.test(name));
    } catch (error) {
      if (systemErrorCode(error) !== "ENOENT") throw storageError("read", this.#folder, error);
    }
    return [
      ...new Set([...names.map((name) => name.slice(0, -5)), ...(this.#unsaved?.keys() ?? [])]),
    ];
  }

  /** True for a damaged record too. */
  has(id: string): boolean {
    return this.#unsaved?.get(id) !== undefined || existsSync(this.file(id));
  }

  async get(id: string): Promise<T | undefined> {
    if (this.#unsaved?.has(id)) return this.#unsaved.get(id);
    return (await this.#open(id).read()).record ?? undefined;
  }

  /** Every record that can be read. A damaged one is reported and left as it is. */
  async all(onDamage: (error: unknown) => void): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    for (const id of this.ids()) {
      const record = await this.get(id).catch(onDamage);
      if (record) found.set(id, record);
    }
    return found;
  }

  /** Replaces a record under its lock. `change` returns nothing to leave it alone. */
  async update(id: string, change: (old: T | undefined) => T | undefined): Promise<T | undefined> {
    if (this.#unsaved) {
      const old = await this.get(id);
      this.#unsaved.set(id, change(old) ?? old);
      return this.#unsaved.get(id);
    }
    return this.#open(id).update((state) => {
      state.record = change(state.record ?? undefined) ?? state.record;
      return state.record ?? undefined;
    });
  }

  remove(id: string): void {
    if (this.#unsaved) this.#unsaved.set(id, undefined);
    else rmSync(this.file(id), { force: true });
  }

  #open(id: string): StateStore<{ record: T | null }> {
    const safeParse = (data: unknown) => {
      const parsed = this.#schema.safeParse((data as { record?: unknown } | null)?.record);
      return parsed.success ? { success: true as const, data: { record: parsed.data } } : parsed;
    };
    return openState<{ record: T | null }>(this.file(id), {
      version: 1,
      schema: { safeParse },
      initial: () => ({ record: null }),
    });
  }
}
