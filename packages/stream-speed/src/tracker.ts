import type { BaseContext } from "@hermes/plugin-sdk";

const MOST_STREAMS = 256;
const OLDEST_SECONDS = 3600;
/** How long an ended stream waits for its first text, which another thread delivers. */
const LATE_SECONDS = 0.25;
/** Text that came longer before a start belongs to some other stream. */
const EARLY_SECONDS = 5;

export interface Timing {
  firstTextSeconds: number | null;
  seconds: number;
}

/** All times are monotonic. */
interface Stream {
  seen: number;
  start?: number;
  firstText?: number;
  end?: { at: number; record(timing: Timing): void; cancelWait(): void };
}

/** Joins the start, first text and end of each stream, in whatever order they arrive. */
export class StreamTracker {
  readonly #open = new Map<string, Stream>();
  /** Streams that have ended and not started again. Their stragglers are ignored. */
  readonly #ended = new Set<string>();

  start(key: string, { monotonic }: BaseContext): void {
    const known = this.#open.get(key);
    // A retry reuses the key.
    if (known?.start !== undefined || monotonic - (known?.seen ?? monotonic) > EARLY_SECONDS)
      this.#close(key);
    this.#ended.delete(key);
    const stream = this.#entry(key, monotonic);
    stream.start = monotonic;
    this.#closeIfWhole(key, stream);
  }

  text(key: string, { monotonic }: BaseContext): void {
    const end = this.#open.get(key)?.end;
    if (end && monotonic - end.at > LATE_SECONDS) this.#close(key);
    if (this.#ended.has(key)) return;
    const stream = this.#entry(key, monotonic);
    stream.firstText ??= monotonic;
    this.#closeIfWhole(key, stream);
  }

  /** Calls `record` once the timing is known, unless the stream's start never comes. */
  end(key: string, hasText: boolean, ctx: BaseContext, record: (timing: Timing) => void): void {
    if (this.#open.get(key)?.end) this.#close(key);
    if (!hasText && !this.#open.has(key)) return;
    const stream = this.#entry(key, ctx.monotonic);
    stream.end = { at: ctx.monotonic, record, cancelWait: () => undefined };
    if (!hasText) this.#close(key);
    else if (!this.#closeIfWhole(key, stream)) {
      stream.end.cancelWait = ctx.after(LATE_SECONDS, () => this.#close(key));
    }
  }

  /** Records the ended streams that are still waiting, and forgets the rest. */
  closeAll(): void {
    for (const key of this.#open.keys()) this.#close(key);
  }

  #entry(key: string, now: number): Stream {
    const known = this.#open.get(key);
    if (known) return known;
    for (const [oldKey, { seen }] of this.#open) {
      if (this.#open.size < MOST_STREAMS && now - seen <= OLDEST_SECONDS) break;
      this.#close(oldKey);
    }
    const stream = { seen: now };
    this.#open.set(key, stream);
    return stream;
  }

  #closeIfWhole(key: string, { start, firstText, end }: Stream): boolean {
    const isWhole = start !== undefined && firstText !== undefined && end !== undefined;
    if (isWhole) this.#close(key);
    return isWhole;
  }

  #close(key: string): void {
    const { start, firstText, end } = this.#open.get(key) ?? {};
    this.#open.delete(key);
    if (!end) return;
    end.cancelWait();
    this.#ended.add(key);
    for (const oldKey of this.#ended) {
      if (this.#ended.size <= MOST_STREAMS) break;
      this.#ended.delete(oldKey);
    }
    if (start === undefined) return;
    const firstTextSeconds = firstText === undefined ? null : Math.max(0, firstText - start);
    end.record({ firstTextSeconds, seconds: Math.max(0, end.at - start) });
  }
}
