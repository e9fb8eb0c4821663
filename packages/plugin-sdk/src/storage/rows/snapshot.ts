import { closeSync, createReadStream, fstatSync, openSync, statSync } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { PluginError, storageError, systemErrorCode } from "../../errors.ts";
import { chunksOf, type History, type LedgerFiles, type Segment } from "./ledger-files.ts";
import { CHUNK_BYTES, type LineVisitor, readLines } from "./lines.ts";

const MOST_TRIES = 50;

/** A segment, or the live file, which has no sequence. */
export type Part = Segment | { path: string; sequence?: undefined; contents?: undefined };

function openIfPresent(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return undefined;
    throw storageError("read", path, error);
  }
}

function sequencesOf({ segments, lastSequence }: History): string {
  return `${segments.map(({ sequence }) => sequence)}/${lastSequence}`;
}

function inflate(descriptor: number): AsyncIterable<Buffer> {
  // Large chunks let zlib's thread work ahead while this one parses.
  const options = { chunkSize: 4 * CHUNK_BYTES, readableHighWaterMark: 8 * CHUNK_BYTES };
  const file = createReadStream("", { fd: descriptor });
  // A failure reaches whoever iterates.
  return pipeline(file, createGunzip(options), () => undefined);
}

/**
 * Every row written so far, each once, whatever writers do meanwhile. It takes no lock, so it
 * works on a full or read-only disk.
 */
export class Snapshot {
  /** Oldest first. */
  readonly parts: Part[];
  droppedUntil: number | undefined;
  /** Compressed segments that could not be read to their end. */
  readonly damaged = new Set<string>();
  readonly #files: LedgerFiles;
  readonly #live: number | undefined;

  constructor(files: LedgerFiles) {
    this.#files = files;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      // If no segment came or went around the opening, the open file follows the last of them.
      const before = files.history();
      const live = openIfPresent(files.live);
      let isSettled = false;
      try {
        isSettled = sequencesOf(before) === sequencesOf(files.history());
      } finally {
        if (!isSettled && live !== undefined) closeSync(live);
      }
      if (!isSettled) continue;
      this.#live = live;
      this.parts = [...before.segments, { path: files.live }];
      this.droppedUntil = before.dropped?.greatest;
      return;
    }
    throw new PluginError("locked", `${files.historyFolder} keeps changing; try again`);
  }

  /** The size of a part on disk, for showing progress. */
  bytesOf(part: Part): number {
    if (part.sequence !== undefined)
      return statSync(part.path, { throwIfNoEntry: false })?.size ?? 0;
    return this.#live === undefined ? 0 : fstatSync(this.#live).size;
  }

  async read(part: Part, visit: LineVisitor, onBytes?: (count: number) => void): Promise<void> {
    try {
      if (part.sequence !== undefined) await this.#readSegment(part, visit);
      else if (this.#live !== undefined) await readLines(this.#liveChunks(onBytes), visit);
    } catch (error) {
      // Anything else was thrown by the visitor.
      if (!systemErrorCode(error)) throw error;
      throw storageError("read", part.path, error);
    }
  }

  close(): void {
    if (this.#live !== undefined) closeSync(this.#live);
  }

  *#liveChunks(onBytes?: (count: number) => void): Generator<Buffer> {
    for (const chunk of chunksOf(this.#live as number)) {
      yield chunk;
      onBytes?.(chunk.length);
    }
  }

  async #readSegment(segment: Segment, visit: LineVisitor): Promise<void> {
    const descriptor = openIfPresent(segment.path);
    if (descriptor === undefined) {
      // It was compressed or deleted since the listing.
      const { segments, dropped } = this.#files.history();
      const moved = segments.find(({ sequence }) => sequence === segment.sequence);
      if (moved?.path === segment.path) this.damaged.add(segment.path);
      else if (moved) await this.#readSegment(moved, visit);
      else this.droppedUntil = dropped?.greatest;
      return;
    }
    try {
      await readLines(segment.contents ? inflate(descriptor) : chunksOf(descriptor), visit);
    } catch (error) {
      if (!String((error as { code?: unknown } | null)?.code).startsWith("Z_")) throw error;
      this.damaged.add(segment.path);
    } finally {
      // The stream closes its own.
      if (!segment.contents) closeSync(descriptor);
    }
  }
}
