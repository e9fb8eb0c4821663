import { readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { storageError, systemErrorCode } from "../../errors.ts";
import { SPOOL_FOLDER } from "../store.ts";
import { CHUNK_BYTES } from "./lines.ts";

// The names in the history folder are a stored format. For the live file stops.jsonl:
//   stops.000007.jsonl                              rotated, not yet compressed
//   stops.000007.<rows>.<least>-<greatest>.jsonl.gz compressed, with the range of its `ts`
//   stops.000003.<greatest>.dropped                 empty; segments up to 3 were deleted
// Other names are left alone.
const PLAIN = /^(\d{6,12})\.jsonl$/;
const COMPRESSED = /^(\d{6,12})\.(\d+)\.(\d+)-(\d+)\.jsonl\.gz$/;
const DROPPED = /^(\d{6,12})\.(\d+)\.dropped$/;

export interface Contents {
  rows: number;
  least: number;
  greatest: number;
}

export interface Segment {
  sequence: number;
  path: string;
  /** Known once the segment is compressed. */
  contents?: Contents;
}

export interface History {
  /** Oldest first. */
  segments: Segment[];
  /** The mark that holds the greatest `ts` deleted to save space. */
  dropped: { path: string; greatest: number } | undefined;
  lastSequence: number;
  /** Files that a later one has made redundant. */
  leftovers: string[];
}

/** The entries of a folder that may not exist. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return [];
    throw storageError("read", folder, error);
  }
}

/** An open file's bytes, from its start. Each chunk is overwritten by the next. */
export function* chunksOf(descriptor: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; ; ) {
    const length = readSync(descriptor, buffer, 0, CHUNK_BYTES, position);
    if (length === 0) return;
    position += length;
    yield buffer.subarray(0, length);
  }
}

/** Where one ledger's rows are. */
export class LedgerFiles {
  readonly folder: string;
  readonly stem: string;
  readonly live: string;
  readonly historyFolder: string;
  /** Held to append, rotate or clear. */
  readonly writeLock: string;
  /** Held to compress, prune or clear, and taken before `writeLock`. */
  readonly historyLock: string;

  constructor(folder: string, stem: string) {
    this.folder = folder;
    this.stem = stem;
    this.live = join(folder, `${stem}.jsonl`);
    this.historyFolder = join(folder, "history");
    this.writeLock = join(folder, `.${this.stem}.lock`);
    this.historyLock = join(folder, `.${this.stem}.history.lock`);
  }

  get temporary(): string {
    return join(this.historyFolder, `${this.stem}.tmp`);
  }

  plain(sequence: number): string {
    return this.#path(sequence, "jsonl");
  }

  compressed(sequence: number, { rows, least, greatest }: Contents): string {
    return this.#path(sequence, `${rows}.${Math.floor(least)}-${Math.ceil(greatest)}.jsonl.gz`);
  }

  dropped(sequence: number, greatest: number): string {
    return this.#path(sequence, `${greatest}.dropped`);
  }

  history(): History {
    const found: Segment[] = [];
    const marks: { sequence: number; path: string; greatest: number }[] = [];
    for (const name of namesIn(this.historyFolder)) {
      if (!name.startsWith(`${this.stem}.`)) continue;
      const rest = name.slice(this.stem.length + 1);
      const match = COMPRESSED.exec(rest) ?? PLAIN.exec(rest) ?? DROPPED.exec(rest);
      if (!match) continue;
      const [sequence = 0, first = 0, least = 0, greatest = 0] = match.slice(1).map(Number);
      const entry = { sequence, path: join(this.historyFolder, name) };
      if (rest.endsWith(".dropped")) marks.push({ ...entry, greatest: first });
      else if (rest.endsWith(".jsonl")) found.push(entry);
      else found.push({ ...entry, contents: { rows: first, least, greatest } });
    }
    const mark = marks.sort((a, b) => a.sequence - b.sequence).pop();
    const leftovers: string[] = [];
    const segments: Segment[] = [];
    let lastSequence = mark?.sequence ?? -1;
    // A kill can leave a segment in both forms. The compressed one is whole, and sorts first.
    found.sort((a, b) => a.sequence - b.sequence || (a.contents ? -1 : 1));
    for (const segment of found) {
      if (segment.sequence <= lastSequence) leftovers.push(segment.path);
      else segments.push(segment);
      lastSequence = Math.max(lastSequence, segment.sequence);
    }
    leftovers.push(...marks.map(({ path }) => path));
    return {
      segments,
      dropped: mark,
      lastSequence: Math.max(0, lastSequence),
      leftovers,
    };
  }

  #path(sequence: number, ending: string): string {
    return join(this.historyFolder, `${this.stem}.${String(sequence).padStart(6, "0")}.${ending}`);
  }
}

/** What a ledger writes in its plugin's data folder, in the form of a plugin's `files`. */
export function ledgerGlobs(file: string): string[] {
  const [stem, number] = [file.replace(/\.jsonl$/, ""), "+([0-9])"];
  const endings = ["jsonl", `${number}.${number}-${number}.jsonl.gz`, `${number}.dropped`];
  return [
    file,
    `${SPOOL_FOLDER}/${number}-*.json{,.damaged}`,
    `history/${stem}.tmp`,
    ...endings.map((ending) => `history/${stem}.${"[0-9]".repeat(5)}${number}.${ending}`),
  ];
}
