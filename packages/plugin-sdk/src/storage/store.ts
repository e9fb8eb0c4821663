/** Where a host keeps what its plugins store. Every process that opens the same store shares it. */
export interface Store {
  /** While a store is away, rows may wait in the `SPOOL_FOLDER` of `dataDir`. */
  forPlugin(plugin: string, dataDir?: string): PluginStore;
}

export const SPOOL_FOLDER = "spool";

/** The documents that the SDK keeps for a plugin, and that move with its data. */
export const DOCUMENTS = {
  state: "plugin-state",
  outbox: "outbox",
  schedules: "schedules",
} as const;

/** A store that several machines reach. Each row that it shows has its writer's `instance`. */
export interface SharedStore extends Store {
  /** Names it in messages, and tells it from every other store. It holds no password. */
  readonly place: string;
  readonly instance: string;
  /** Older rows are deleted. Absent if all are kept. */
  readonly keepDays: number | undefined;
  /** Asks it now, and rejects with what is wrong. */
  check(): Promise<void>;
}

/** One plugin's part of a store. Documents, rows and leases each have names of their own. */
export interface PluginStore {
  /** Set in a `SharedStore`: the name that this process's rows carry. */
  readonly instance?: string;
  document(name: string): StoredDocument;
  rows(name: string): StoredRows;
  /** Gives the lease to one caller at a time, and never waits. It ends if its process does. */
  lease(name: string): Promise<Lease | undefined>;
}

export interface Lease {
  release(): Promise<void>;
}

/** One JSON text, which is `undefined` while there is none. `stateIn` gives it a type and version. */
export interface StoredDocument {
  /** Names it in messages, and tells it from every other document. */
  readonly place: string;
  read(): Promise<string | undefined>;
  /**
   * Calls `change` once, while no other update of this document runs in any process, and stores
   * what it returns, whole or not at all. One process's updates run in the order of the calls.
   */
  update(change: (text: string | undefined) => Promise<string | undefined>): Promise<void>;
}

/** A longer row is neither written nor read. */
export const LONGEST_LINE_BYTES = 65_536;

// The last day of the year 9999. It also catches a time given in milliseconds.
const LATEST_TIME = 253_402_214_400;

export function isTime(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value < LATEST_TIME;
}

/** `from <= ts < to`, in epoch seconds. A missing end is open. */
export interface Span {
  from?: number | undefined;
  to?: number | undefined;
}

/** Is given a parsed row to keep, or `undefined` for one that is not JSON, and where it was. */
export type RowVisitor = (row: unknown, place: string) => void;

export interface ReadOptions {
  /** Told how far the reading is, from 0 to 1. */
  onProgress?(fraction: number): void;
  signal?: AbortSignal;
}

export interface Appended {
  /** How many rows, from the first on, are stored. The caller offers the others again. */
  stored: number;
  error?: Error;
  /** They are safe on this machine's disk, but have not reached the store, for this reason. */
  spooledBecause?: string;
}

/** What a reading could not show. */
export interface Unread {
  /** The time of the oldest row left out for being in no span. Infinity if there is none. */
  oldest: number;
  /** Rows up to this time were deleted by `trim`. */
  droppedUntil: number | undefined;
  /** The setting that deleted them. Default: `history_mb`. */
  droppedBy?: string;
  /** The places whose rows cannot be read. */
  damaged: string[];
}

/** A ledger's rows, in the order of writing. */
export interface StoredRows {
  /** Each row is a JSON object with a `ts`, ending in a line feed. It never rejects. */
  append(rows: readonly string[]): Promise<Appended>;
  /**
   * Shows `visit` every row within any of `spans` once, in order and in constant memory. It may
   * show other rows too. It holds up no writer.
   */
  read(spans: readonly Span[], visit: RowVisitor, options?: ReadOptions): Promise<Unread>;
  /** The last row written that passes `test`. */
  findLast(test: (row: unknown) => boolean): Promise<unknown>;
  /** Follows each append, so it must be cheap. It may delete the oldest rows past `keepBytes`. */
  trim(keepBytes: number): Promise<void>;
  /** Deletes every row, and shows `visit` exactly those. */
  clear(visit: RowVisitor): Promise<void>;
}
