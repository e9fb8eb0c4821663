import { isRecord, type Origin } from "@hermes/plugin-sdk";
import {
  type Dispatcher,
  isDecidingHook,
  isHookName,
  type ManualClock,
} from "@hermes/plugin-sdk/host";
import { StopDeriver } from "./derived-stops.ts";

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

const CHAT_FIELDS = [
  "platform",
  "chat_id",
  "chat_type",
  "thread_id",
  "user_id",
  "message_id",
] as const;

function originOf({ kwargs = {}, session_env = {}, origin }: RecordedCall): Origin {
  if (origin) return origin;
  const source = isRecord(kwargs.event) ? kwargs.event.source : (kwargs.source ?? kwargs.payload);
  const facts: Record<string, unknown> = {
    session_key: session_env.HERMES_SESSION_KEY,
    session_id: kwargs.session_id,
  };
  for (const name of CHAT_FIELDS) {
    facts[name] = isRecord(source)
      ? source[name]
      : session_env[`HERMES_SESSION_${name.toUpperCase()}`];
  }
  facts.platform ??= kwargs.platform;
  return Object.fromEntries(
    Object.entries(facts).filter(([, value]) => typeof value === "string" && value),
  );
}

/**
 * Feeds recorded calls to a dispatcher, with its clock at each call's time, and returns how many
 * were hooks that it knows. A recording without `agent_loop_stopped` has that hook derived.
 */
export async function replayCalls(
  records: readonly RecordedCall[],
  dispatcher: Dispatcher,
  clock: ManualClock,
): Promise<number> {
  const stops = records.some(({ hook }) => hook === "agent_loop_stopped")
    ? undefined
    : new StopDeriver();
  const settle = (): Promise<void> => dispatcher.idle();
  let replayed = 0;
  for (const record of records) {
    const { at, hook, file_bytes } = record;
    if (!isHookName(hook)) continue;
    const payload =
      file_bytes === undefined ? (record.kwargs ?? {}) : { ...record.kwargs, file_bytes };
    const call = { at, origin: originOf(record) };
    await clock.moveTo(at, settle);
    if (isDecidingHook(hook)) await dispatcher.decide(hook, payload, call);
    else dispatcher.emit(hook, payload, call);
    const stop = stops?.feed(hook, payload, call.origin);
    if (stop) dispatcher.emit("agent_loop_stopped", stop, call);
    await settle();
    replayed++;
  }
  return replayed;
}
