import { statSync } from "node:fs";
import type { RecordedCall } from "@hermes/host-hermes";
import { isRecord, PluginError } from "@hermes/plugin-sdk";
import { fieldsAt, isHookName } from "@hermes/plugin-sdk/host";
import { decodeText } from "@hermes/plugin-sdk/storage";
import { readSmallBytes } from "./files.ts";
import { LATEST_EPOCH_SECONDS } from "./time-options.ts";

const LARGEST_RECORDING_MB = 128;
const FIX = "each record is {at, hook, kwargs}, in one JSON array or one to a line";

function holdsOnly(value: unknown, ...types: string[]): boolean {
  return isRecord(value) && Object.values(value).every((each) => types.includes(typeof each));
}

// Checked by hand: a schema took a fifth of a long replay's time.
function faultOf(record: Record<string, unknown>): string | undefined {
  const { at, hook, kwargs, origin, session_env, file_bytes } = record;
  if (typeof at !== "number" || at < 0) return "at: expected epoch seconds";
  if (at > LATEST_EPOCH_SECONDS) return "at: expected seconds, not milliseconds";
  if (typeof hook !== "string") return "hook: expected a hook's name";
  if (!isRecord(kwargs ?? {})) return "kwargs: expected an object";
  if (!holdsOnly(origin ?? {}, "string", "boolean")) return "origin: expected an object of strings";
  if (!holdsOnly(session_env ?? {}, "string")) return "session_env: expected an object of strings";
  return typeof (file_bytes ?? 0) === "number" ? undefined : "file_bytes: expected a number";
}

/** A line's record is at the line's index, and a blank line leaves a gap. */
function recordsIn(file: string, text: string): { unit: string; records: unknown[] } {
  try {
    return { unit: "record", records: [JSON.parse(text)].flat() };
  } catch {
    if (/^\s*\[/.test(text)) throw new PluginError("failed", `${file} is not JSON; ${FIX}`);
  }
  const records = text.split(/\r\n?|\n/).map((line, index) => {
    try {
      return line.trim() ? JSON.parse(line.trim()) : undefined;
    } catch {
      throw new PluginError("failed", `line ${index + 1} of ${file} is not JSON; ${FIX}`);
    }
  });
  return { unit: "line", records };
}

/** The hook calls in a file. One bad record refuses all of it, so nothing is half replayed. */
export function readRecording(file: string): RecordedCall[] {
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new PluginError("usage", `${file} is a folder; name the recordings in it`);
  }
  const bytes = readSmallBytes(file, LARGEST_RECORDING_MB);
  if (!bytes) throw new PluginError("failed", `there is no file ${file}`);
  const text = decodeText(bytes);
  if (text === undefined) throw new PluginError("failed", `${file} is not UTF-8; save it as UTF-8`);
  const { unit, records } = recordsIn(file, text);
  const calls: RecordedCall[] = [];
  for (const [index, record] of records.entries()) {
    // A recording may also hold the calls that a plugin made.
    if (record === undefined || (isRecord(record) && "call" in record && !("hook" in record)))
      continue;
    const fault = isRecord(record) ? faultOf(record) : "expected an object";
    if (fault) {
      throw new PluginError(
        "failed",
        `${unit} ${index + 1} of ${file} is wrong (${fault}); ${FIX}`,
      );
    }
    const { at, hook, kwargs, origin, session_env, file_bytes } = record as RecordedCall;
    calls.push({
      at,
      hook,
      kwargs: kwargs ?? undefined,
      origin: origin ?? undefined,
      session_env: session_env ?? undefined,
      file_bytes,
    });
  }
  return calls;
}

/** The numbers and booleans that were recorded as something else, which plugins see as absent. */
export function mistypedFields(calls: readonly RecordedCall[]): string[] {
  const found = new Set<string>();
  for (const name of new Set(calls.map(({ hook }) => hook))) {
    if (!isHookName(name)) continue;
    const payloads = calls.filter(({ hook }) => hook === name).map(({ kwargs }) => kwargs);
    for (const { path, kind } of fieldsAt(name)) {
      if (kind !== "number" && kind !== "boolean") continue;
      const steps = path.split(".");
      const isMistyped = (payload: unknown): boolean => {
        const value = steps.reduce((at, step) => (isRecord(at) ? at[step] : undefined), payload);
        return value !== undefined && value !== null && typeof value !== kind;
      };
      if (payloads.some(isMistyped)) found.add(`${path} of ${name} is not always a ${kind}`);
    }
  }
  return [...found];
}
