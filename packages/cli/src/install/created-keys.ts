import { join } from "node:path";
import type { HermesConfig, SpelledChange } from "@hermes/host-hermes";
import { isRecord } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { isTaken, readSmallFile, writeFiles } from "../files.ts";
import { projectFolder } from "./records.ts";
import type { Transaction } from "./transaction.ts";

// What config.yaml was like before `plugins.enabled` was made, so that it can be put back.

const NOTE = "config-before.json";

const beforeSchema = z.object({
  version: z.literal(1),
  hadFile: z.boolean(),
  /** Present if `plugins` was there: null, or a mapping with at most an `enabled` of null. */
  plugins: z.object({ enabled: z.null().optional() }).nullable().optional(),
  /** How the key that `add` wrote over was spelt: `enabled:`, `enabled: ~` or `enabled: null`. */
  spelling: z.string().optional(),
});

export type ConfigBefore = z.infer<typeof beforeSchema>;

const noteIn = (home: string): string => join(projectFolder(home), NOTE);

export function noteBefore(
  home: string,
  transaction: Transaction,
  { value: { plugins }, spellingAt }: Awaited<ReturnType<HermesConfig["examine"]>>,
): void {
  const hadFile = isTaken(join(home, "config.yaml"));
  const spelling = spellingAt(isRecord(plugins) ? ["plugins", "enabled"] : ["plugins"]);
  const before = beforeSchema.parse({ version: 1, hadFile, plugins, spelling });
  writeFiles(transaction.work, [[NOTE, JSON.stringify(before)]]);
  transaction.replace(noteIn(home), join(transaction.work, NOTE));
}

/** Reads the note and plans its deletion. Without a readable one, the empty list just stays. */
export function takeBefore(home: string, transaction: Transaction): ConfigBefore | undefined {
  transaction.delete(noteIn(home));
  try {
    return beforeSchema.parse(JSON.parse(readSmallFile(noteIn(home)) ?? ""));
  } catch {
    return undefined;
  }
}

/** The change that takes the list out again, and `plugins` too if nothing else has joined it. */
export function undoing(
  { plugins, spelling }: ConfigBefore,
  section: Record<string, unknown>,
): SpelledChange {
  const isAlone = Object.keys(section).every((key) => key === "enabled");
  return isAlone && !isRecord(plugins)
    ? { path: ["plugins"], value: plugins, spelling }
    : { path: ["plugins", "enabled"], value: plugins?.enabled, spelling };
}
