import type { HookName } from "../hooks/catalog.ts";
import type { Filters } from "../plugin.ts";

const MOST_STREAMS = 1024;

type Payload = Record<string, unknown>;

/** Applies one plugin's `tools` and `firstText` filters. */
export class EventFilter {
  readonly #streamsWithText = new Set<string>();

  /** Call it for every event: a retry starts its stream again under the same key. */
  note(hook: HookName, payload: Payload): void {
    if (hook === "on_stream_start") this.#streamsWithText.delete(streamKey(payload));
  }

  admits({ tools, firstText }: Filters, payload: Payload): boolean {
    if (tools) return tools.includes(payload.tool_name as string);
    if (!firstText) return true;
    const key = streamKey(payload);
    const seen = this.#streamsWithText;
    const isText = (payload.delta || payload.delta_chars) && (payload.kind ?? "text") === "text";
    if (!isText || seen.has(key)) return false;
    if (seen.size >= MOST_STREAMS) seen.clear();
    seen.add(key);
    return true;
  }
}

function streamKey({ session_id, turn_id, iteration }: Payload): string {
  return `${session_id}\n${turn_id}\n${iteration}`;
}
