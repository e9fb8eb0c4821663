import type { Attempt } from "./attempt.ts";
import type { StreamPart } from "./provider.ts";

const isText = ({ type }: StreamPart): boolean => type.startsWith("text-");

function withText(parts: StreamPart[], delta: string): StreamPart[] {
  const id = "replaced-text";
  return [
    ...parts.filter((part) => !isText(part)),
    { type: "text-start", id },
    { type: "text-delta", id, delta },
    { type: "text-end", id },
  ];
}

/**
 * Passes a stream on while `attempt` watches it. It is read at the provider's pace, so that a slow
 * reader does not distort the timing. With `hold`, text waits until it is known to be final.
 */
export function watchStream(
  source: ReadableStream<StreamPart>,
  attempt: Attempt,
  hold: boolean,
): ReadableStream<StreamPart> {
  const reader = source.getReader();
  let held: StreamPart[] = [];
  const ready: StreamPart[] = [];
  let end: { error?: unknown } | undefined;
  let wake = (): void => undefined;

  function release(): void {
    for (const part of held.splice(0)) ready.push(part);
    wake();
  }

  async function pump(): Promise<void> {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      attempt.see(part);
      if (part.type === "finish") {
        const text = await attempt.succeeded(part);
        if (hold && text !== attempt.text) held = withText(held, text);
      }
      held.push(part);
      const settled = attempt.continues || part.type === "finish" || part.type === "error";
      if (!hold || settled || !(isText(part) || held.length > 1)) release();
    }
    attempt.failed("the stream ended before the answer did");
  }

  pump()
    .then(
      () => ({}),
      (error: unknown) => {
        attempt.failed(error);
        return { error };
      },
    )
    .then((outcome) => {
      end = outcome;
      release();
    });

  // Pulled rather than pushed: failing a stream throws away what is queued in it.
  return new ReadableStream(
    {
      async pull(controller) {
        while (ready.length === 0 && !end) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        const part = ready.shift();
        if (part) controller.enqueue(part);
        else if (end && "error" in end) controller.error(end.error);
        else controller.close();
      },
      cancel(reason) {
        attempt.cancelled();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
