import { statSync } from "node:fs";
import type { RecordedCall } from "@hermes/host-hermes";
import { describeIssues, isRecord, PluginError } from "@hermes/plugin-sdk";
import * as z from "zod";
import { parseJson, readSmallFile } from "./files.ts";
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
  const text = readSmallFile(file, LARGEST_RECORDING_MB);
  if (text === undefined) throw new PluginError("failed", `there is no file ${file}`);
  return recordsIn(file, text).flatMap(([where, record]) => {
    // A recording may also hold the calls that a plugin made.
    if (isRecord(record) && "call" in record && !("hook" in record)) return [];
    const parsed = callSchema.safeParse(record);
    if (parsed.success) return [parsed.data];
    throw new PluginError("failed", `${where} is wrong (${describeIssues(parsed.error)}); ${FIX}`);
  });
}
