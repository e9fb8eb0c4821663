const PATIENCE_MS = 500;
const CLEAR_LINE = "\r\u001b[K";

export interface Progress {
  show(ledger: string, fraction: number): void;
  clear(): void;
}

/** One line that appears on a terminal once a report has taken a while, and nowhere else. */
export function progressOn(
  stream: Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write">,
  nowMs = (): number => performance.now(),
): Progress {
  const started = nowMs();
  let shown = "";
  return {
    show(ledger, fraction) {
      if (!stream.isTTY || nowMs() - started < PATIENCE_MS) return;
      // A line that wraps cannot be taken back.
      const line = `${Math.floor(100 * fraction)}% reading ${ledger}`.slice(
        0,
        (stream.columns || 80) - 1,
      );
      if (line !== shown) stream.write(CLEAR_LINE + line);
      shown = line;
    },
    clear() {
      if (shown) stream.write(CLEAR_LINE);
      shown = "";
    },
  };
}
