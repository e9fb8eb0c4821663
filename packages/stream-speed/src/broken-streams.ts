import { type BaseContext, perLoad } from "@hermes/plugin-sdk";
import { RecentMap } from "@hermes/plugin-sdk/turns";

/** A stream that broke this close to its turn's interruption was cut by it. */
const NEAR_SECONDS = 1;
const MOST_TURNS = 256;

/**
 * Tells a stop from a failure. A host may stop a stream by closing its connection, which ends it
 * with an ordinary network error, so that only the turn shows the cause.
 */
class BrokenStreams {
  readonly #interruptedAt = new RecentMap<string, number>(MOST_TURNS);
  readonly #messageLengths = new RecentMap<string, number>(MOST_TURNS);
  readonly #waiting = new Map<() => void, string>();

  /** Calls `record` once it is known whether the stream that has just broken was stopped. */
  judge(turn: string, ctx: BaseContext, record: (wasStopped: boolean) => void): void {
    const wasStopped = (): boolean =>
      Math.abs((this.#interruptedAt.get(turn) ?? Number.NaN) - ctx.monotonic) <= NEAR_SECONDS;
    const settle = (): void => {
      if (this.#waiting.delete(settle)) record(wasStopped());
    };
    this.#waiting.set(settle, turn);
    if (wasStopped()) settle();
    else ctx.after(NEAR_SECONDS, settle);
  }

  turnEnded(turn: string, wasInterrupted: boolean, { monotonic }: BaseContext): void {
    if (wasInterrupted) this.#interruptedAt.set(turn, monotonic);
    for (const [settle, own] of this.#waiting) if (own === turn) settle();
  }

  /** A user who writes again in mid-stream cuts it short, and the request is made anew with more text. */
  requested(turn: string, messageLength: number, ctx: BaseContext): void {
    const hasGrown = messageLength > (this.#messageLengths.get(turn) ?? messageLength);
    this.#messageLengths.set(turn, messageLength);
    if (hasGrown) this.turnEnded(turn, true, ctx);
  }

  settleAll(): void {
    for (const settle of this.#waiting.keys()) settle();
  }
}

export const brokenStreamsOf = perLoad(() => new BrokenStreams());
