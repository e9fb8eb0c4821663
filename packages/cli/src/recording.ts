import { statSync } from "node:fs";
import type { RecordedCall } from "@hermes/host-hermes";
import { decodeText, describeIssues, isRecord, PluginError } from "@hermes/plugin-sdk";
import { fieldsAt, isHookName } from "@hermes/plugin-sdk/host";
import * as z from "@hermes/plugin-sdk/zod";
import { parseJson, readSmallBytes } from "./files.ts";
import { LATEST_EPOCH_SECONDS } from "./time-options.ts";

const LARGEST_RECORDING_MB = 128;
const FIX = "each record is {at, hook, kwargs}, in one JSON array or one to a line";

const optional = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const callSchema = z.object({
  at: z
    .number("expected epoch seconds")
    .min(0)
    .max(LATEST_EPOCH_SECONDS, "expected seconds, not milliseconds"),
  hook: z.string(),
  kwargs: optional(z.record(z.string(), z.unknown())),
  origin: optional(z.record(z.string(), z.union([z.string(), z.boolean()]))),
  session_env: optional(z.record(z.string(), z.string())),
  file_bytes: z.number().nullish(),
});

function recordsIn(file: string, text: string): [where: string, record: unknown][] {
  try {
    return [JSON.parse(text)]
      .flat()
      .map((record, index) => [`record ${index + 1} of ${file}`, record]);
  } catch {
    if (/^\s*\[/.test(text)) throw new PluginError("failed", `${file} is not JSON; ${FIX}`);
  }
  return text.split(/\r\n?|\n/).flatMap((line, index): [string, unknown][] => {
    const where = `line ${index + 1} of ${file}`;
    return line.trim() ? [[where, parseJson(line.trim(), z.unknown(), where, FIX)]] : [];
  });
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
  return recordsIn(file, text).flatMap(([where, record]) => {
    // A recording may also hold the calls that a plugin made.
    if (isRecord(record) && "call" in record && !("hook" in record)) return [];
    const parsed = callSchema.safeParse(record);
    if (parsed.success) return [parsed.data];
    throw new PluginError("failed", `${where} is wrong (${describeIssues(parsed.error)}); ${FIX}`);
  });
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
