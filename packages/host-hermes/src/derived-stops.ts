import { type HookEvent, isRecord, type Origin } from "@hermes/plugin-sdk";
import { parseCommandLine } from "@hermes/plugin-sdk/host";

/** A turn that is inside a slow tool can take this long to notice that it was stopped. */
const LONGEST_WAIT_SECONDS = 300;
const MOST_CHATS = 1000;

const STOP = { reason: "Stop requested", invalidation_reason: "stop_command" };
const RESET = { reason: "Session reset requested", invalidation_reason: "new_command" };
const CAUSES = new Map([["stop", STOP], ["new", RESET], ["reset", RESET]]);

function commandOf(event: unknown): string {
  if (!isRecord(event)) return "";
  if (typeof event.command === "string") return event.command;
  return typeof event.text === "string" && event.text.startsWith("/") ? parseCommandLine(event.text).name : "";
}

/**
 * Works out `agent_loop_stopped` for a Hermes that lacks it: a chat's `/stop` or `/new`,
 * followed by that chat's turn ending as interrupted.
 */
export class StopDeriver {
  readonly #asked = new Map<string, { at: number; cause: typeof STOP }>();

  feed(hook: string, payload: Record<string, unknown>, origin: Origin, at: number): HookEvent<"agent_loop_stopped"> | undefined {
    if (hook !== "pre_gateway_dispatch" && hook !== "on_session_end") return undefined;
    const chat = JSON.stringify([origin.platform, origin.chat_id, origin.thread_id]);
    const asked = this.#asked.get(chat);
    if (hook === "pre_gateway_dispatch") {
      const command = commandOf(payload.event);
      const cause = CAUSES.get(command);
      if (this.#asked.size >= MOST_CHATS) this.#asked.clear();
      // A message after an idle /stop starts a turn that the /stop had nothing to do with.
      if (cause) this.#asked.set(chat, { at, cause });
      else if (command === "") this.#asked.delete(chat);
      return undefined;
    }
    this.#asked.delete(chat);
    if (!asked || payload.interrupted !== true || at - asked.at > LONGEST_WAIT_SECONDS) return undefined;
    return { session_key: origin.session_key, platform: origin.platform, ...asked.cause };
  }
}
