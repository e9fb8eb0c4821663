const GENERATION_SIZE = 10_000;

/** Remembers at least the last 10,000 ids. A second delivery follows the first closely. */
export class SeenIds {
  #newer = new Set<string>();
  #older = new Set<string>();

  /** Whether the id is new. An empty one always is. */
  add(id: string): boolean {
    if (id === "") return true;
    if (this.#newer.has(id) || this.#older.has(id)) return false;
    if (this.#newer.size >= GENERATION_SIZE) [this.#older, this.#newer] = [this.#newer, new Set()];
    this.#newer.add(id);
    return true;
  }
}
