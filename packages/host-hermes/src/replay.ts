import { type HookName, isRecord, type Origin } from "@hermes/plugin-sdk";
import {
  type Dispatcher,
  isDecidingHook,
  isHookName,
  type ManualClock,
} from "@hermes/plugin-sdk/host";
import { StopDeriver } from "./derived-stops.ts";
import { withUserInput } from "./user-input.ts";

/** One hook call as recorded from Hermes. */
export interface RecordedCall {
  /** Epoch seconds. */
  at: number;
  hook: string;
  kwargs?: Record<string, unknown> | undefined;
  origin?: Origin | undefined;
  /** Hermes' session variables, which give the origin if there is none. */
  session_env?: Record<string, string> | undefined;
  /** The size of the audio file, which is gone by now; `null` if there was none. */
  file_bytes?: number | null | undefined;
}

type TextFact = Exclude<keyof Origin, "is_bot" | "is_joined">;

const CHAT_FIELDS: [TextFact, variable: string][] = [
  ["platform", "HERMES_SESSION_PLATFORM"],
  ["chat_id", "HERMES_SESSION_CHAT_ID"],
  ["chat_type", "HERMES_SESSION_CHAT_TYPE"],
  ["thread_id", "HERMES_SESSION_THREAD_ID"],
  ["user_id", "HERMES_SESSION_USER_ID"],
  ["message_id", "HERMES_SESSION_MESSAGE_ID"],
];

function originOf({ kwargs = {}, session_env = {}, origin }: RecordedCall): Origin {
  if (origin) return origin;
  const source = isRecord(kwargs.event) ? kwargs.event.source : (kwargs.source ?? kwargs.payload);
  const facts: Origin = {};
  const note = (name: TextFact, value: unknown): void => {
    if (typeof value === "string" && value) facts[name] = value;
  };
  note("session_key", session_env.HERMES_SESSION_KEY);
  note("session_id", kwargs.session_id);
  note("platform", kwargs.platform);
  for (const [name, variable] of CHAT_FIELDS) {
    note(name, isRecord(source) ? source[name] : session_env[variable]);
  }
  return facts;
}

/** Adds what the bridge works out for a live call. */
function payloadOf({ hook, kwargs = {}, file_bytes }: RecordedCall): Record<string, unknown> {
  if (hook === "on_stream_end" && String(kwargs.error).startsWith("Agent interrupted ")) {
    return { ...kwargs, interrupted: true };
  }
  return file_bytes === undefined ? kwargs : { ...kwargs, file_bytes };
}

/**
 * Feeds recorded calls to a dispatcher, with its clock at each call's time, and returns how many
 * were hooks that it knows. A recording without `agent_loop_stopped` has that hook derived.
 */
export async function replayCalls(
  records: readonly RecordedCall[],
  dispatcher: Dispatcher,
  clock: ManualClock,
  onVerdict?: (verdict: unknown, record: RecordedCall) => void,
): Promise<number> {
  const stops = records.some(({ hook }) => hook === "agent_loop_stopped")
    ? undefined
    : new StopDeriver();
  const settle = (): Promise<void> => dispatcher.idle();
  const feed = async (some: readonly RecordedCall[]): Promise<void> => {
    for (const record of some) {
      const { at } = record;
      const hook = record.hook as HookName;
      const payload = payloadOf(record);
      const call = { at, origin: originOf(record) };
      await clock.moveTo(at, settle);
      if (isDecidingHook(hook)) {
        const verdict = await dispatcher.decide(hook, withUserInput(payload), call);
        if (verdict !== undefined) onVerdict?.(verdict, record);
      } else dispatcher.emit(hook, withUserInput(payload), call);
      const stop = stops?.feed(hook, payload, call.origin);
      if (stop) dispatcher.emit("agent_loop_stopped", stop, call);
      await settle();
    }
  };
  const known = records.filter(({ hook }) => isHookName(hook));
  // The first call goes alone, so that a home that cannot be written shows at once.
  await feed(known.slice(0, 1));
  await dispatcher.inBulk(() => feed(known.slice(1)));
  return known.length;
}
