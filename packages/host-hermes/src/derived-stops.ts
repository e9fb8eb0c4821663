import { type HookEvent, isRecord, type Origin } from "@hermes/plugin-sdk";
import { parseCommandLine } from "@hermes/plugin-sdk/host";

/** A turn that fails is never reported as ended, so the oldest are forgotten. */
const MOST_TURNS = 500;

type Stop = HookEvent<"agent_loop_stopped">;

const STOP = { reason: "Stop requested", invalidation_reason: "stop_command" };
const RESET = { reason: "Session reset requested", invalidation_reason: "new_command" };
const INTERRUPT = { reason: "user_stop", invalidation_reason: "session_interrupt" };
const CAUSES = new Map([
  ["stop", STOP],
  ["new", RESET],
  ["reset", RESET],
]);

function commandOf(event: unknown): string {
  if (!isRecord(event)) return "";
  if (typeof event.command === "string") return event.command;
  return typeof event.text === "string" && event.text.startsWith("/")
    ? parseCommandLine(event.text).name
    : "";
}

function isSameConversation(a: Origin, b: Origin): boolean {
  if (a.session_key && b.session_key) return a.session_key === b.session_key;
  return a.platform === b.platform && a.chat_id === b.chat_id && a.thread_id === b.thread_id;
}

/**
 * Works out `agent_loop_stopped` for a Hermes that lacks it: a turn that was running when its
 * chat said `/stop` or `/new`, and then ended as interrupted.
 */
export class StopDeriver {
  readonly #turns = new Map<unknown, { origin: Origin; cause?: Stop }>();

  feed(hook: string, payload: Record<string, unknown>, origin: Origin): Stop | undefined {
    if (hook === "pre_llm_call") this.#begin(payload.turn_id, origin);
    if (hook === "pre_gateway_dispatch") this.#ask(CAUSES.get(commandOf(payload.event)), origin);
    return hook === "on_session_end" ? this.#end(payload, origin) : undefined;
  }

  #begin(turnId: unknown, origin: Origin): void {
    if (this.#turns.size >= MOST_TURNS) this.#turns.delete(this.#turns.keys().next().value);
    this.#turns.set(turnId, { origin });
  }

  #ask(cause: Stop | undefined, origin: Origin): void {
    if (!cause) return;
    for (const turn of this.#turns.values()) {
      if (isSameConversation(turn.origin, origin)) turn.cause ??= cause;
    }
  }

  #end(
    { turn_id, interrupted, platform }: Record<string, unknown>,
    origin: Origin,
  ): Stop | undefined {
    const turn = this.#turns.get(turn_id);
    this.#turns.delete(turn_id);
    // The TUI has no command to go by. A subagent's turn ends with its parent's, and is no second stop.
    const cause =
      platform === "tui" ? INTERRUPT : platform === "subagent" ? undefined : turn?.cause;
    if (!turn || !cause || interrupted !== true) return undefined;
    return {
      session_key: origin.session_key ?? origin.session_id,
      platform: platform === "tui" ? platform : origin.platform,
      ...cause,
    };
  }
}
