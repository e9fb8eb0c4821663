/** How many labels a cut table counts at a time. */
export const MOST_LABELS_IN_A_PASS = 25_000;

/**
 * The labels that one pass over the rows counts. When they grow too many it gives up the later
 * half, for the next pass. So memory is bounded, and every label still gets all its rows.
 */
export class LabelRange {
  #from = "";
  #to: string | undefined;

  get isFirst(): boolean {
    return this.#from === "";
  }

  includes(label: string): boolean {
    return label >= this.#from && (this.#to === undefined || label < this.#to);
  }

  /** Returns those of `labels` that it no longer includes. */
  halve(labels: string[]): string[] {
    const dropped = labels.sort().slice(labels.length >> 1);
    this.#to = dropped[0];
    return dropped;
  }

  /** Moves on to the labels that were given up. False if there are none. */
  advance(): boolean {
    if (this.#to === undefined) return false;
    [this.#from, this.#to] = [this.#to, undefined];
    return true;
  }
}
